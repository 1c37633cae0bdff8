import { Badge, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Time } from './time';

export function Faint({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text span c="dimmed">
      {children}
    </Text>
  );
}

export function Names({ of, none = 'None' }: { of: readonly string[] | null; none?: string }): ReactNode {
  if (!of?.length) return <Faint>{none}</Faint>;
  return (
    <Group gap={4}>
      {of.map((name) => (
        <Badge key={name} color="gray" size="md" fz="xs" maw={360} title={name}>
          {name}
        </Badge>
      ))}
    </Group>
  );
}

/** A state in a word, which a narrow column does not cut short. */
export function State({ color, children }: { color: string; children: string }): ReactNode {
  return (
    <Badge color={color} miw="max-content">
      {children}
    </Badge>
  );
}

export const timeOrNever = (at: string | null): ReactNode => (at ? <Time at={at} /> : <Faint>Never</Faint>);
