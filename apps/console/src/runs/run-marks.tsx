import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { RunSummary } from '#contract/execution';
import { StatusBadge } from './status-badge';

export function RunMarks({ run }: { run: RunSummary }): ReactNode {
  return (
    <>
      <StatusBadge status={run.status} />
      {run.test && (
        <Badge miw="max-content" color="violet">
          Test
        </Badge>
      )}
      {run.erased && (
        <Badge miw="max-content" color="orange">
          Erased
        </Badge>
      )}
    </>
  );
}
