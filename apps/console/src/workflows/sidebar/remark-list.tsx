import { Group, Stack, Text } from '@mantine/core';
import { CircleAlert, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Remark } from '../draft/remarks';

const COLORS = { error: 'red', warning: 'yellow' };

export function SeverityIcon({ severity }: Pick<Remark, 'severity'>): ReactNode {
  const Icon = severity === 'error' ? CircleAlert : TriangleAlert;
  return (
    <Icon
      role="img"
      aria-hidden={false}
      aria-label={severity}
      color={`var(--mantine-color-${COLORS[severity]}-text)`}
    />
  );
}

export function RemarkList({ remarks }: { remarks: readonly Remark[] }): ReactNode {
  if (remarks.length === 0) return null;
  return (
    <Stack gap={4}>
      {remarks.map(({ severity, message }, index) => (
        <Group key={index} gap={6} align="start" wrap="nowrap">
          <SeverityIcon severity={severity} />
          <Text size="xs" c={`var(--mantine-color-${COLORS[severity]}-text)`} style={{ overflowWrap: 'anywhere' }}>
            {message}
          </Text>
        </Group>
      ))}
    </Stack>
  );
}
