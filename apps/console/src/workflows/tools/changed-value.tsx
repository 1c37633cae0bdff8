import { diffWordsWithSpace } from 'diff';
import type { ReactNode } from 'react';
import { asText } from '../../ui/json';
import classes from '../designer.module.css';

/** Two texts with nothing in common would take quadratic time. */
const MOST_EDITS = 500;

export const Value = ({ value }: { value: unknown }): ReactNode => <pre className={classes.value}>{asText(value)}</pre>;

/** One text, with what went struck out and what came underlined. */
export function ChangedValue({ before, after }: { before: unknown; after: unknown }): ReactNode {
  const [was, now] = [asText(before), asText(after)];
  const parts = diffWordsWithSpace(was, now, { maxEditLength: MOST_EDITS }) ?? [
    { value: was, added: false, removed: true },
    { value: now, added: true, removed: false },
  ];
  return (
    <pre className={classes.value}>
      {parts.map(({ value, added, removed }, index) =>
        added ? <ins key={index}>{value}</ins> : removed ? <del key={index}>{value}</del> : value,
      )}
    </pre>
  );
}
