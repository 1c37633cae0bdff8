import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import logo from './logo.svg';

export function Brand(): ReactNode {
  return (
    <Group gap={10} wrap="nowrap">
      <img src={logo} alt="" width={26} height={26} />
      <Text size="md" fw={650}>
        Runledger
      </Text>
    </Group>
  );
}
