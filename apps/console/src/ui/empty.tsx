import { Stack, Text, ThemeIcon } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  title: string;
  /** What to do about it. */
  children: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: Props): ReactNode {
  return (
    <Stack align="center" gap={6} py={56} px="md" ta="center">
      <ThemeIcon variant="light" size={44} radius="xl" mb={6}>
        <Icon size={20} />
      </ThemeIcon>
      <Text size="md" fw={600}>
        {title}
      </Text>
      <Text c="dimmed" maw={420} style={{ textWrap: 'balance' }} mb={action ? 10 : 0}>
        {children}
      </Text>
      {action}
    </Stack>
  );
}
