import { Box, Group, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

/** A titled card on a page. */
export function Panel({ title, description, actions, children }: Props): ReactNode {
  return (
    <Paper component="section" aria-label={title} withBorder p="lg">
      <Stack>
        <Group justify="space-between" align="start" wrap="nowrap">
          <Box miw={0}>
            <Title order={2}>{title}</Title>
            {description && (
              <Text c="dimmed" mt={2}>
                {description}
              </Text>
            )}
          </Box>
          {actions && (
            <Group gap="xs" flex="none">
              {actions}
            </Group>
          )}
        </Group>
        {children}
      </Stack>
    </Paper>
  );
}
