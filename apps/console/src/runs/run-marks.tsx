import type { ReactNode } from 'react';
import type { RunSummary } from '#contract/execution';
import { State } from '../ui/cells';
import { StatusBadge } from './status-badge';

export function RunMarks({ run }: { run: RunSummary }): ReactNode {
  return (
    <>
      <StatusBadge status={run.status} />
      {run.test && <State color="violet">Test</State>}
      {run.erased && <State color="orange">Erased</State>}
    </>
  );
}
