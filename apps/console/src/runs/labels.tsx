import { Badge, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

/** Each leads to the runs that share it. */
export function Labels({ labels }: { labels: Record<string, string> }): ReactNode {
  return (
    <Group gap={4}>
      {Object.entries(labels).map(([name, value]) => (
        <Badge
          key={name}
          component={Link}
          to={`/runs?${new URLSearchParams({ label: `${name}:${value}` }).toString()}`}
          title={`${name}: ${value}`}
          color="gray"
          maw={190}
          style={{ cursor: 'pointer' }}
        >
          {name}: {value}
        </Badge>
      ))}
    </Group>
  );
}
