import { Text, Tooltip, UnstyledButton } from '@mantine/core';
import type { ReactNode } from 'react';
import type { NodeType } from '#contract/workflows';
import { NodeIcon } from '../../graph/node-icon';
import { lookOf } from '../../graph/node-looks';
import classes from '../designer.module.css';
import { useDesign, useScope } from '../draft/design';
import { useActions } from './use-actions';

export const DRAGGED_TYPE = 'application/x-runledger-node';

const SHELVES: Record<string, NodeType[]> = {
  'Agent nodes': ['llm', 'ai-decision', 'http-request', 'service', 'agent'],
  'Standard nodes': ['start', 'end', 'condition', 'task', 'state', 'fork', 'join', 'join-xor'],
  'Deep agents': ['ai-agent', 'deep-agent', 'subagent', 'search', 'mcp-server', 'tool'],
  'Node graph': ['trigger', 'response', 'agent-input', 'agent-output'],
};
const NOT_IN_A_GROUP = new Set(['start', 'end', 'join-xor', 'trigger', 'response']);
const ONLY_IN_A_GROUP = new Set(['agent-input', 'agent-output']);

export function Palette(): ReactNode {
  const { nodeTypes } = useDesign();
  const { add } = useActions();
  const unfit = useScope().groups.length > 0 ? NOT_IN_A_GROUP : ONLY_IN_A_GROUP;
  const offered = nodeTypes.map(({ type }) => type).filter((type) => !unfit.has(type));
  const shelved = new Set<string>(Object.values(SHELVES).flat());
  const shelves = Object.entries<string[]>({ ...SHELVES, Other: offered.filter((type) => !shelved.has(type)) })
    .map(([title, types]) => ({ title, types: types.filter((type) => offered.includes(type)) }))
    .filter(({ types }) => types.length > 0);
  return (
    <section className={classes.palette} aria-label="Palette">
      {shelves.map(({ title, types }) => (
        <div key={title} role="group" aria-label={title}>
          <Text size="xs" c="dimmed" fw={500} px={8} pt={14} pb={4} aria-hidden>
            {title}
          </Text>
          {types.map((type) => (
            <Tooltip
              key={type}
              label={lookOf(type).hint}
              position="right"
              openDelay={600}
              events={{ hover: true, focus: false, touch: false }}
            >
              <UnstyledButton
                className={classes.row}
                draggable
                onDragStart={(event) => event.dataTransfer.setData(DRAGGED_TYPE, type)}
                onClick={() => add(type)}
              >
                <NodeIcon type={type} size={22} />
                {lookOf(type).title}
              </UnstyledButton>
            </Tooltip>
          ))}
        </div>
      ))}
    </section>
  );
}
