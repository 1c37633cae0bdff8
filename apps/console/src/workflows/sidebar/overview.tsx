import { Anchor, Kbd, List, Stack, Switch, Table, Text, Textarea, Title } from '@mantine/core';
import { useOs } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { path } from '../../ui/paths';
import { RolesInput } from '../../ui/roles-input';
import { useDesign, useScope } from '../draft/design';
import { Locked } from '../fields/locked';
import { listOf, textOf, withFields, type Fields, type Flow } from '../model/flow';
import { TransitionRow } from './exits';
import { Heading } from './heading';

function Help(): ReactNode {
  const mod = useOs() === 'macos' ? '⌘' : 'Ctrl';
  const keys = {
    'Go to a node, and select it': ['Tab', 'Enter'],
    'Move it': ['←', '↑', '→', '↓'],
    'Select several': ['Shift', 'drag'],
    'Copy, cut, paste': [mod, 'C / X / V'],
    Duplicate: [mod, 'D'],
    'Undo, redo': [mod, 'Z / Y'],
    'Save the draft now': [mod, 'S'],
  };
  return (
    <>
      <Title order={3}>How to build</Title>
      <List size="sm" spacing={4} c="dimmed">
        <List.Item>Drag a node from the palette, or click it to add it after the selected node.</List.Item>
        <List.Item>Drag from the dot under a node to connect it to another.</List.Item>
        <List.Item>Your work is kept as a draft. Update publishes it.</List.Item>
      </List>
      <Table verticalSpacing={4} horizontalSpacing={0} withRowBorders={false} aria-label="Shortcuts">
        <Table.Tbody>
          {Object.entries(keys).map(([does, pressed]) => (
            <Table.Tr key={does}>
              <Table.Td c="dimmed">{does}</Table.Td>
              <Table.Td ta="right">
                {pressed.map((key) => (
                  <Kbd key={key} size="xs" ml={4}>
                    {key}
                  </Kbd>
                ))}
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </>
  );
}

/** The sidebar while nothing is selected. */
export function Overview({ flow }: { flow: Flow }): ReactNode {
  const { agent, readOnly } = useDesign();
  const { change, groups } = useScope();
  const put = (changes: Fields): void =>
    change((now) => withFields(now, changes), { key: Object.keys(changes).join() });
  const ids = new Set(flow.nodes.map(({ id }) => id));
  const loose = flow.transitions.flatMap(({ from, to }, index) => (ids.has(from) && ids.has(to) ? [] : [index]));
  const isOutermost = groups.length === 0;
  return (
    <>
      <Heading title={isOutermost ? 'Workflow' : 'Group'} />
      <Stack px="md" pb="md">
        {agent && isOutermost && (
          <Text style={{ overflowWrap: 'anywhere' }}>
            The agent{' '}
            <Anchor component={Link} to={path`/agents/${agent.code}`} underline="always">
              {agent.title}
            </Anchor>{' '}
            gives it <b>{agent.inputVariables.join(', ') || 'no input'}</b>, and answers with{' '}
            <b>{agent.outputVariable}</b>.
          </Text>
        )}
        {isOutermost && (
          <Locked>
            <Textarea
              label="Description"
              autosize
              minRows={2}
              value={textOf(flow.description)}
              onChange={(event) => put({ description: event.currentTarget.value || undefined })}
            />
            {!agent && (
              <Switch
                label="Only builders may start it"
                checked={!flow.roles}
                onChange={() => put({ roles: flow.roles ? undefined : ['builder'] })}
              />
            )}
            {!agent && Boolean(flow.roles) && (
              <RolesInput
                label="Roles that may start it"
                description="With none, nobody may"
                value={listOf(flow.roles).map(String)}
                onChange={(roles) => put({ roles })}
              />
            )}
          </Locked>
        )}
        {loose.length > 0 && (
          <Stack gap={0}>
            <Title order={3}>Transitions with a missing end</Title>
            {loose.map((index) => (
              <TransitionRow key={index} flow={flow} index={index} />
            ))}
          </Stack>
        )}
        {readOnly ? <Text c="dimmed">Select a node to see its settings.</Text> : <Help />}
      </Stack>
    </>
  );
}
