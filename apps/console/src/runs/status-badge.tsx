import type { ReactNode } from 'react';
import type { RunStatus } from '#contract/execution';
import { State } from '../ui/cells';
import { sentence } from '../ui/words';

export const STATUS_COLORS: Record<RunStatus, string> = {
  queued: 'gray',
  running: 'blue',
  waiting: 'yellow',
  completed: 'green',
  failed: 'red',
  cancelled: 'gray',
};

export function StatusBadge({ status }: { status: RunStatus }): ReactNode {
  return <State color={STATUS_COLORS[status]}>{sentence(status)}</State>;
}
