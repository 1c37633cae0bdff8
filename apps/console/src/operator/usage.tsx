import type { ReactNode } from 'react';
import { listInstallationUsage } from '#contract/execution';
import { UsageReport } from '../admin/usage/report';

export default function Usage(): ReactNode {
  return <UsageReport operation={listInstallationUsage} groups={['tenant', 'model']} />;
}
