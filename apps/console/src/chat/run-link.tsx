import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { path } from '../ui/paths';

export function RunLink({ run }: { run: string }): ReactNode {
  return (
    <Anchor component={Link} to={path`/runs/${run}`} size="xs" c="dimmed" w="fit-content">
      Open the run
    </Anchor>
  );
}
