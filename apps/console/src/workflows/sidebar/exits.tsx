import { Badge, Button, Menu, Select, Stack, Text, UnstyledButton } from '@mantine/core';
import { ArrowRight, Paperclip } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { NODE_TYPES, TOOL_TYPES } from '#contract/workflows';
import { NodeIcon } from '../../graph/node-icon';
import { isNodeType, lookOf } from '../../graph/node-looks';
import { useActions } from '../canvas/use-actions';
import { useDesign, useScope } from '../draft/design';
import { connected, HAS_TOOLS } from '../model/edits';
import { fieldsOf, labelOf, nodeIn, textOf, typeOf, type Flow, type FlowNode } from '../model/flow';
import classes from '../designer.module.css';

/** The likeliest first. */
const TOOLS = [...new Set(['mcp-server', 'search', 'http-request', ...TOOL_TYPES])];

/** The nodes to choose from, each told apart from another of its label. */
export function choicesOf(nodes: readonly FlowNode[]): { value: string; label: string }[] {
  const alike = Map.groupBy(nodes, labelOf);
  return nodes.map((node) => ({
    value: node.id,
    label: labelOf(node) + ((alike.get(labelOf(node))?.length ?? 0) > 1 ? ` (${node.id})` : ''),
  }));
}

/** Opens a transition's settings. */
export function TransitionRow({ flow, index }: { flow: Flow; index: number }): ReactNode {
  const { editor } = useDesign();
  const { to, name, kind, default: isDefault } = fieldsOf(flow.transitions[index]);
  const tag = kind ? textOf(kind) : isDefault === true ? 'default' : '';
  return (
    <UnstyledButton
      className={classes.row}
      onClick={() => editor.setState({ selection: { nodes: [], transitions: [index] } })}
    >
      {kind ? <Paperclip size={14} /> : <ArrowRight size={14} />}
      <Text fz={13} fw={500} truncate>
        {labelOf(nodeIn(flow, textOf(to)) ?? { id: to })}
      </Text>
      <Text fz={13} c="dimmed" flex={1} truncate>
        {textOf(name)}
      </Text>
      {tag && (
        <Badge size="sm" color="gray" flex="none">
          {tag}
        </Badge>
      )}
    </UnstyledButton>
  );
}

/** A node's transitions, and the way to draw one without a mouse. */
export function Exits({ flow, node }: { flow: Flow; node: FlowNode }): ReactNode {
  const { readOnly } = useDesign();
  const { change } = useScope();
  const { attach } = useActions();
  // Its options would be drawn again for each key that is pressed in another field.
  const [isChoosing, setChoosing] = useState(false);
  const type = typeOf(node);
  const own = flow.transitions.flatMap(({ from }, index) => (from === node.id ? [index] : []));
  const leadsOn = !isNodeType(type) || NODE_TYPES[type].exits.max > 0 || HAS_TOOLS.has(type);
  const targets = flow.nodes.filter(
    (other) => other !== node && !['start', 'trigger', 'agent-input'].includes(typeOf(other)),
  );
  return (
    <>
      <Stack gap={0} mx={-8}>
        {own.map((index) => (
          <TransitionRow key={index} flow={flow} index={index} />
        ))}
        {own.length === 0 && (
          <Text c="dimmed" px={8}>
            Nothing follows this node.
          </Text>
        )}
      </Stack>
      {!readOnly && leadsOn && (
        <Select
          aria-label="Connect to"
          placeholder="Connect to…"
          searchable
          selectFirstOptionOnChange
          limit={50}
          nothingFoundMessage="No such node"
          data={isChoosing ? choicesOf(targets) : []}
          onFocus={() => setChoosing(true)}
          onBlur={() => setChoosing(false)}
          value={null}
          onChange={(to) => to !== null && change((now) => connected(now, node.id, to))}
        />
      )}
      {!readOnly && HAS_TOOLS.has(type) && (
        <Menu position="bottom" width="target">
          <Menu.Target>
            <Button variant="default" leftSection={<Paperclip size={14} />}>
              Attach a {type === 'deep-agent' && 'subagent or '}tool
            </Button>
          </Menu.Target>
          <Menu.Dropdown>
            {(type === 'deep-agent' ? ['subagent', ...TOOLS] : TOOLS).map((tool) => (
              <Menu.Item
                key={tool}
                py={4}
                leftSection={<NodeIcon type={tool} size={22} />}
                onClick={() => attach(tool, node)}
              >
                {lookOf(tool).title}
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
    </>
  );
}
