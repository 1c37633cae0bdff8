// What a node is like when it is new, and where it goes.
import type { Agent } from '#contract/agents';
import { NODE_TYPES, ONLY_ATTACHED, PLAN_TOOL } from '#contract/workflows';
import type { Point } from '../../graph/layout';
import { isNodeType, lookOf } from '../../graph/node-looks';
import {
  added,
  addedBelow,
  BRANCHING,
  connected,
  exitsOf,
  freeName,
  HAS_TOOLS,
  spliced,
  type Selection,
} from './edits';
import { labelOf, nodeIn, typeOf, type Fields, type Flow, type FlowNode } from './flow';
import { freeSpot, PITCH } from './placing';

type Ends = Pick<Agent, 'inputVariables' | 'outputVariable'>;

const variables = (name: string | undefined): Fields[] => (name === undefined ? [] : [{ name, type: 'string' }]);

function group(input: string, output: string): Flow {
  const at = (row: number): Point => ({ x: 0, y: row * PITCH.y });
  return {
    nodes: [
      { id: 'input', type: 'agent-input', label: 'Input', position: at(0) },
      {
        id: 'lead',
        type: 'deep-agent',
        label: 'Lead',
        position: at(1),
        params: { user_prompt: `{{ @input.${input} }}` },
      },
      {
        id: 'output',
        type: 'agent-output',
        label: 'Output',
        position: at(2),
        params: { [output]: '{{ @lead.content }}' },
      },
    ],
    transitions: [
      { from: 'input', to: 'lead' },
      { from: 'lead', to: 'output' },
    ],
  };
}

/** A new model node is wired to the agent's input and output, so that the simplest agent needs only a prompt. */
function settingsOf(type: string, { inputVariables: [input], outputVariable }: Ends): Fields {
  const asking = { inputVariables: variables(input), userMessage: input === undefined ? '' : `{{${input}}}` };
  const outputVariables = variables(outputVariable);
  const presets: Partial<Record<string, Fields>> = {
    llm: { ...asking, outputVariables },
    'ai-decision': asking,
    'http-request': { method: 'GET' },
    'ai-agent': { workflow: group(input ?? 'request', outputVariable), outputVariables },
    tool: { params: { name: PLAN_TOOL } },
  };
  return presets[type] ?? {};
}

export function newNode(flow: Flow, type: string, position: Point, agent: Ends | undefined): FlowNode {
  const stem = type === 'ai-agent' ? 'group' : type;
  const id = freeName(stem, (name) => nodeIn(flow, name) !== undefined);
  const wanted = lookOf(type).title + id.slice(stem.length).replace('-', ' ');
  const label = flow.nodes.some((node) => labelOf(node) === wanted) ? id : wanted;
  const ends = agent ?? { inputVariables: ['request'], outputVariable: 'output' };
  return { id, type, label, position, ...settingsOf(type, ends) };
}

const rulesOf = (type: string): { takesEntry: boolean; hasExit: boolean } => ({
  takesEntry: isNodeType(type) && NODE_TYPES[type].incoming !== 'none',
  hasExit: isNodeType(type) && NODE_TYPES[type].exits.max > 0,
});

export const fitsBetween = (type: string): boolean => rulesOf(type).takesEntry && rulesOf(type).hasExit;

export function attached(flow: Flow, node: FlowNode, agent: FlowNode): Flow {
  const beside = { x: agent.position.x + PITCH.x + 40, y: agent.position.y };
  const others = flow.transitions.filter(({ from, kind }) => from === agent.id && kind).length;
  const taken = flow.nodes.map(({ position }) => position);
  const position = freeSpot(taken, { ...beside, y: beside.y + others * (PITCH.y - 40) });
  return connected(added(flow, { ...node, position }), agent.id, node.id, true);
}

/** After the selected node or within the selected transition, joined up. With neither, near its own position. */
export function addedAt(flow: Flow, node: FlowNode, selection: Selection): Flow {
  const type = typeOf(node);
  const chosen = selection.transitions.length === 1 ? flow.transitions[selection.transitions[0] ?? 0] : undefined;
  const source = nodeIn(flow, selection.nodes.length === 1 ? selection.nodes[0] : chosen?.from);
  const sourceType = typeOf(source);
  if (source && HAS_TOOLS.has(sourceType) && (ONLY_ATTACHED.has(type) || sourceType === 'subagent'))
    return attached(flow, node, source);
  if (!source || !rulesOf(sourceType).hasExit || !rulesOf(type).takesEntry) {
    const taken = flow.nodes.map(({ position }) => position);
    return added(flow, { ...node, position: freeSpot(taken, node.position) });
  }
  const exits = exitsOf(flow, source.id);
  const split = chosen ?? (exits.length === 1 && !BRANCHING.has(sourceType) ? exits[0] : undefined);
  if (!split || split.kind || !fitsBetween(type)) return connected(addedBelow(flow, node, source), source.id, node.id);
  return spliced(addedBelow(flow, node, source, nodeIn(flow, split.to)), flow.transitions.indexOf(split), node.id);
}
