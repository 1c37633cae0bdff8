import { Box, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Json } from '#kernel';

/** Names with their values, one below the other. Those with no value are left out. */
export function Facts({ facts }: { facts: [name: string, value: ReactNode][] }): ReactNode {
  return (
    <Stack component="dl" gap="sm" m={0} style={{ overflowWrap: 'anywhere' }}>
      {facts
        .filter(([, value]) => value !== undefined && value !== null && value !== false)
        .map(([name, value], index) => (
          <div key={index}>
            <Text component="dt" size="xs" c="dimmed">
              {name}
            </Text>
            <Box component="dd" m={0} style={{ whiteSpace: 'pre-wrap' }}>
              {value}
            </Box>
          </div>
        ))}
    </Stack>
  );
}

export const written = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));
