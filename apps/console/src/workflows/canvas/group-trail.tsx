import { Anchor, Breadcrumbs, Button, Group, Text } from '@mantine/core';
import { Minimize2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useEditor, useScope } from '../draft/design';
import { flowAt, labelOf, nodeIn } from '../model/flow';

/** Says which group is open, and closes it. */
export function GroupTrail(): ReactNode {
  const { groups, open } = useScope();
  const definition = useEditor((state) => state.definition);
  if (groups.length === 0) return null;
  const closeTo = (depth: number): void =>
    open(groups.slice(0, depth), { nodes: groups.slice(depth, depth + 1), transitions: [] });
  const labels = groups.map((id, depth) => {
    const outer = flowAt(definition, groups.slice(0, depth));
    return labelOf((outer && nodeIn(outer, id)) ?? { id });
  });
  return (
    <Group
      justify="space-between"
      wrap="nowrap"
      px="md"
      py={6}
      bg="var(--mantine-color-body)"
      style={{ borderBottom: '1px solid var(--line)' }}
    >
      <Breadcrumbs separator="›" miw={0}>
        {['Workflow', ...labels.slice(0, -1)].map((label, depth) => (
          <Anchor key={depth} component="button" onClick={() => closeTo(depth)}>
            {label}
          </Anchor>
        ))}
        <Text fw={600} truncate>
          {labels.at(-1)}
        </Text>
      </Breadcrumbs>
      <Button
        size="xs"
        variant="default"
        leftSection={<Minimize2 size={14} />}
        flex="none"
        onClick={() => closeTo(groups.length - 1)}
      >
        Close group
      </Button>
    </Group>
  );
}
