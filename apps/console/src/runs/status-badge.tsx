import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { RunStatus } from '#contract/execution';
import { sentence } from '../api/problem';

export const STATUS_COLORS: Record<RunStatus, string> = {
  queued: 'gray',
  running: 'blue',
  waiting: 'yellow',
  completed: 'green',
  failed: 'red',
  cancelled: 'gray',
};

export function StatusBadge({ status }: { status: RunStatus }): ReactNode {
  return (
    <Badge color={STATUS_COLORS[status]} miw="max-content">
      {sentence(status)}
    </Badge>
  );
}
