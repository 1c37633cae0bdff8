import type { ReactNode } from 'react';
import classes from '../designer.module.css';
import { useDesign } from '../draft/design';

/** Disables the controls within it where the workflow cannot be edited. */
export function Locked({ children }: { children: ReactNode }): ReactNode {
  return (
    <fieldset role="none" className={classes.locked} disabled={useDesign().readOnly}>
      {children}
    </fieldset>
  );
}
