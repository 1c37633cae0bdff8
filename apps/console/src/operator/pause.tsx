import { Alert, List } from '@mantine/core';
import { CirclePause } from 'lucide-react';
import type { ReactNode } from 'react';
import { getInstallation, resumeInstallation } from '#contract/platform';
import { useRead } from '../api/hooks';
import { DangerButton } from '../forms/danger-button';

/** Draws nothing unless the installation waits after a restore. */
export function Pause(): ReactNode {
  const { data } = useRead(getInstallation, {});
  if (!data?.paused) return null;
  return (
    <Alert color="yellow" icon={<CirclePause />} title="The database was restored, so all work is paused">
      <List size="sm" mb="sm">
        {data.warnings.map((warning) => (
          <List.Item key={warning}>{warning}</List.Item>
        ))}
      </List>
      <DangerButton
        operation={resumeInstallation}
        input={{}}
        action="Resume the installation"
        text="Runs go on from where the backup has them, and may repeat calls and mail."
        done="Installation resumed"
      />
    </Alert>
  );
}
