import { Anchor, Box, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { ChevronLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

interface Props {
  title: string;
  description?: ReactNode;
  /** Stands beside the title. */
  badges?: ReactNode;
  back?: { to: string; label: string };
  actions?: ReactNode;
  /** `narrow` is for a form. `full` takes the whole window, and its content scrolls by itself. */
  width?: 'narrow' | 'normal' | 'full';
  children: ReactNode;
}

const WIDEST = { narrow: 860, normal: 1320, full: undefined };

export function Page({ title, description, badges, back, actions, width = 'normal', children }: Props): ReactNode {
  useDocumentTitle(`${title} · Runledger`);
  const full = width === 'full';
  return (
    <Stack
      maw={WIDEST[width]}
      h={full ? 'calc(100dvh - var(--app-shell-header-offset, 0px))' : undefined}
      mx="auto"
      p={full ? 'md' : 'xl'}
      gap={full ? 'sm' : 'lg'}
    >
      <Group justify="space-between" align="end" gap="sm">
        <Box flex="1 1 280px" miw={0}>
          {back && (
            <Anchor
              component={Link}
              to={back.to}
              c="dimmed"
              display="flex"
              w="fit-content"
              mb={4}
              ml={-4}
              style={{ alignItems: 'center' }}
            >
              <ChevronLeft />
              {back.label}
            </Anchor>
          )}
          <Group gap="xs">
            <Title order={1} style={{ overflowWrap: 'anywhere' }}>
              {title}
            </Title>
            {badges}
          </Group>
          {description && (
            <Text component="div" c="dimmed" mt={4}>
              {description}
            </Text>
          )}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}
