import type { ReactNode } from 'react';
import { listUsage } from '#contract/execution';
import { UsageReport } from './report';

export default function Usage(): ReactNode {
  return <UsageReport operation={listUsage} groups={['agent', 'user', 'model']} />;
}
