import type { ReactNode } from 'react';
import classes from './facts.module.css';

interface Props {
  /** As a list where users choose the names, which may then repeat. */
  of: Record<string, ReactNode> | [name: string, value: ReactNode][];
  /** By default each value stands beside its name. */
  layout?: 'stacked' | 'compact';
}

/** Names with their values. One with no value is left out. */
export function Facts({ of, layout }: Props): ReactNode {
  const given = (Array.isArray(of) ? of : Object.entries(of)).filter(([, value]) => Boolean(value) || value === 0);
  if (given.length === 0) return null;
  return (
    <dl className={classes.facts} data-layout={layout}>
      {given.map(([name, value], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
