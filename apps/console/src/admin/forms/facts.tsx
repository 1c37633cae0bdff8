import { Badge, Box, Group, Text } from '@mantine/core';
import { Fragment, type ReactNode } from 'react';
import { Time } from '../../ui/time';

/** Names with their values. One with no value is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  const given = Object.entries(of).filter(([, value]) => value !== undefined && value !== null);
  return (
    <Box
      component="dl"
      m={0}
      display="grid"
      style={{ gridTemplateColumns: 'minmax(90px, 170px) 1fr', gap: '10px 16px', alignItems: 'baseline' }}
    >
      {given.map(([name, value]) => (
        <Fragment key={name}>
          <Text component="dt" c="dimmed">
            {name}
          </Text>
          <Text component="dd" miw={0} style={{ overflowWrap: 'anywhere' }}>
            {value}
          </Text>
        </Fragment>
      ))}
    </Box>
  );
}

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
