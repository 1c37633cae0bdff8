import { Group, Title } from '@mantine/core';
import type { ReactNode } from 'react';

export function Heading({
  icon,
  title,
  children,
}: {
  icon?: ReactNode;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Group gap={4} wrap="nowrap" px="md" pt="sm" pb="xs" mih={50}>
      {icon}
      <Title order={2} flex={1} ml={icon ? 6 : 0} lineClamp={1}>
        {title}
      </Title>
      {children}
    </Group>
  );
}
