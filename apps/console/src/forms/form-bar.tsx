import { Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { ProblemAlert } from '../ui/problem-alert';

/** The buttons of a form that is a page, and why its save failed. They stay in sight while it scrolls. */
export function FormBar({ error, children }: { error: unknown; children: ReactNode }): ReactNode {
  return (
    <Stack
      gap="xs"
      pos="sticky"
      bottom={0}
      py="sm"
      bg="var(--ground)"
      style={{ zIndex: 5, borderTop: '1px solid var(--line)' }}
    >
      <ProblemAlert error={error} />
      <Group justify="end" gap="xs">
        {children}
      </Group>
    </Stack>
  );
}
