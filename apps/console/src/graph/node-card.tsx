import { Ban, CircleCheck, CircleX, Clock, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { joined } from '../ui/words';
import { NodeIcon } from './node-icon';
import { lookOf } from './node-looks';

/** Where a node stands in a run. `idle` has not been reached. */
export type NodeState = 'idle' | 'running' | 'waiting' | 'completed' | 'failed' | 'cancelled';

/** So that colour is not the only sign. */
const MARKS: Partial<Record<NodeState, [LucideIcon, color: string]>> = {
  running: [LoaderCircle, 'blue'],
  waiting: [Clock, 'yellow'],
  completed: [CircleCheck, 'green'],
  failed: [CircleX, 'red'],
  cancelled: [Ban, 'gray'],
};

interface Props {
  type: string;
  label: string;
  /** The second line begins with it. By default the type's title. */
  detail?: string;
  /** Such as how long it took. */
  measure?: string;
  state?: NodeState;
  invalid?: boolean;
  /** Handles and badges. */
  children?: ReactNode;
}

/** How a node looks, in the designer and in a run. It is plain markup, as a canvas may hold hundreds. */
export function NodeCard(props: Props): ReactNode {
  const { type, label, detail = lookOf(type).title, measure, state, invalid, children } = props;
  const [Mark, color] = (state && MARKS[state]) ?? [];
  const saysTheSame = label === detail || label === detail.toLowerCase();
  const second = joined(!saysTheSame && detail, measure);
  return (
    <div className="node-card" data-state={state} data-invalid={invalid || undefined}>
      <NodeIcon type={type} />
      <div className="node-words">
        <div title={label}>{saysTheSame ? detail : label}</div>
        {second && <div>{second}</div>}
      </div>
      {Mark && (
        <Mark role="img" aria-label={state} aria-hidden={false} color={`var(--mantine-color-${color ?? ''}-text)`} />
      )}
      {children}
    </div>
  );
}
