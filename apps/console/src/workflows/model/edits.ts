// Each takes a flow and gives the changed one. Transitions are known by their place in the list.
import { CHOOSING_TYPES, ONLY_ATTACHED } from '#contract/workflows';
import { isObject } from '#kernel';
import type { Point } from '../../graph/layout';
import { nameOf, nodeIn, typeOf, withFields, type Fields, type Flow, type FlowNode, type Transition } from './flow';
import { freeSpot, PITCH } from './placing';

export interface Selection {
  nodes: string[];
  transitions: number[];
}

export const NOTHING: Selection = { nodes: [], transitions: [] };

/** These are meant to have several exits. */
export const BRANCHING: ReadonlySet<string> = new Set([...CHOOSING_TYPES, 'fork']);
export const HAS_TOOLS: ReadonlySet<string> = new Set(['deep-agent', 'subagent']);

export function freeName(wanted: string, isTaken: (name: string) => boolean): string {
  const stem = wanted.replace(/-\d+$/, '');
  let name = wanted;
  for (let number = 2; isTaken(name); number++) name = `${stem}-${number}`;
  return name;
}

export const exitsOf = (flow: Flow, id: string): Transition[] =>
  flow.transitions.filter(({ from, kind }) => from === id && !kind);

export const withNode = (flow: Flow, id: string, changes: Fields): Flow => ({
  ...flow,
  nodes: flow.nodes.map((node) => (node.id === id ? withFields(node, changes) : node)),
});

export function withTransition(flow: Flow, index: number, changes: Fields): Flow {
  const from = flow.transitions[index]?.from;
  const other = (transition: Transition): Transition =>
    changes.default === true && transition.from === from ? withFields(transition, { default: undefined }) : transition;
  return {
    ...flow,
    transitions: flow.transitions.map((each, at) => (at === index ? withFields(each, changes) : other(each))),
  };
}

/** A transition without a name goes by its target's id. Prompts and expressions use it, so it outlasts the target. */
function ledTo(flow: Flow, transition: Transition, to: string): Transition {
  const isNamed = exitsOf(flow, transition.from).length > 1 || BRANCHING.has(typeOf(nodeIn(flow, transition.from)));
  return withFields(transition, { to, ...(isNamed && !transition.kind && { name: nameOf(transition) }) });
}

export const retargeted = (flow: Flow, index: number, to: string): Flow => ({
  ...flow,
  transitions: flow.transitions.map((each, at) => (at === index ? ledTo(flow, each, to) : each)),
});

export function connected(flow: Flow, from: string, to: string, asTool = false): Flow {
  const [source, target] = [typeOf(nodeIn(flow, from)), typeOf(nodeIn(flow, to))];
  const attaches = asTool || source === 'subagent' || ONLY_ATTACHED.has(target);
  const kind = attaches ? (target === 'subagent' ? 'subagent' : 'tool') : undefined;
  const exits = flow.transitions.filter((each) => each.from === from);
  if (!BRANCHING.has(source) && exits.some((each) => each.to === to && each.kind === kind)) return flow;
  const name = freeName(to, (wanted) => exits.some((each) => nameOf(each) === wanted));
  const transition = withFields({ from, to }, { name: name === to ? undefined : name, kind });
  return { ...flow, transitions: [...flow.transitions, transition] };
}

export const added = (flow: Flow, node: FlowNode): Flow => ({ ...flow, nodes: [...flow.nodes, node] });

/** Puts a node that is in the flow already into the middle of a transition. */
export function spliced(flow: Flow, index: number, id: string): Flow {
  const to = flow.transitions[index]?.to;
  return to === undefined ? flow : connected(retargeted(flow, index, id), id, to);
}

/** Adds a node in the row below another. If that row is where the node will lead, all from there on moves down. */
export function addedBelow(flow: Flow, node: FlowNode, above: FlowNode, next?: FlowNode): Flow {
  const y = above.position.y + PITCH.y;
  const isInTheWay = next && next.position.y > above.position.y + PITCH.y / 2 && next.position.y < y + PITCH.y;
  const down = (each: FlowNode): FlowNode =>
    isInTheWay && each.position.y >= next.position.y
      ? { ...each, position: { x: each.position.x, y: each.position.y + PITCH.y } }
      : each;
  const nodes = flow.nodes.map(down);
  const taken = nodes.map(({ position }) => position);
  return added({ ...flow, nodes }, { ...node, position: freeSpot(taken, { x: above.position.x, y }) });
}

/** A node that stood alone between two others leaves them joined. */
export function removed(flow: Flow, { nodes, transitions }: Selection): Flow {
  const [only] = nodes;
  const [exit, ...otherExits] = only === undefined || nodes.length > 1 ? [] : exitsOf(flow, only);
  const entries = flow.transitions.filter(({ to, kind }) => to === only && !kind);
  const [entry] = entries;
  const bridges = exit && entry && otherExits.length === 0 && entries.length === 1 && entry.from !== exit.to;
  const gone = new Set(nodes);
  return {
    ...flow,
    nodes: flow.nodes.filter(({ id }) => !gone.has(id)),
    transitions: flow.transitions
      .map((each) => (bridges && each === entry ? ledTo(flow, each, exit.to) : each))
      .filter(({ from, to }, index) => !gone.has(from) && !gone.has(to) && !transitions.includes(index)),
  };
}

const REFERENCE = /(^\s*|\{\{\s*)@([\p{L}\p{N}_$-]+)/gu;

function referring(value: unknown, ids: ReadonlyMap<string, string>): unknown {
  if (typeof value === 'string')
    return value.replace(REFERENCE, (_, lead: string, id: string) => `${lead}@${ids.get(id) ?? id}`);
  if (Array.isArray(value)) return value.map((each) => referring(each, ids));
  if (!isObject(value) || value.isExpression === false) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, referring(each, ids)]));
}

/** Inside a group, an id of its own hides the outer one. */
function withReferences(node: FlowNode, ids: ReadonlyMap<string, string>): FlowNode {
  const inner = isObject(node.workflow) && Array.isArray(node.workflow.nodes) ? (node.workflow as Flow) : undefined;
  const outer = new Map([...ids].filter(([id]) => !inner || !nodeIn(inner, id)));
  const workflow = inner ? { ...inner, nodes: inner.nodes.map((each) => withReferences(each, outer)) } : node.workflow;
  return withFields(node, { params: referring(node.params, ids), workflow });
}

/** Transitions and references follow. */
export function renamed(flow: Flow, ids: ReadonlyMap<string, string>): Flow {
  const follow = (transition: Transition): Transition => {
    const to = ids.get(transition.to) ?? transition.to;
    const led = to === transition.to ? transition : ledTo(flow, transition, to);
    return { ...led, from: ids.get(transition.from) ?? transition.from };
  };
  return {
    ...flow,
    nodes: flow.nodes.map((node) => ({ ...withReferences(node, ids), id: ids.get(node.id) ?? node.id })),
    transitions: flow.transitions.map(follow),
  };
}

export function copied(flow: Flow, ids: readonly string[]): Flow {
  const chosen = new Set(ids);
  return {
    nodes: flow.nodes.filter(({ id }) => chosen.has(id)),
    transitions: flow.transitions.filter(({ from, to }) => chosen.has(from) && chosen.has(to)),
  };
}

/** The pasted nodes come last, with ids of their own, at the first place from `at` on where none covers another. */
export function pasted(flow: Flow, piece: Flow, at: Point): Flow {
  const taken = new Set(flow.nodes.map(({ id }) => id));
  const ids = new Map<string, string>();
  for (const { id } of piece.nodes) {
    const free = freeName(id, (name) => taken.has(name) || (name !== id && nodeIn(piece, name) !== undefined));
    taken.add(free);
    ids.set(id, free);
  }
  const { nodes, transitions } = renamed(piece, ids);
  const corner = (axis: 'x' | 'y'): number => Math.min(...nodes.map(({ position }) => position[axis]));
  const offsets = nodes.map(({ position }) => ({ x: position.x - corner('x'), y: position.y - corner('y') }));
  const blocked = flow.nodes.flatMap(({ position }) =>
    offsets.map(({ x, y }) => ({ x: position.x - x, y: position.y - y })),
  );
  const spot = freeSpot(blocked, at);
  const shifted = nodes.map((node, index) => {
    const { x = 0, y = 0 } = offsets[index] ?? {};
    return { ...node, position: { x: Math.round(spot.x + x), y: Math.round(spot.y + y) } };
  });
  return { ...flow, nodes: [...flow.nodes, ...shifted], transitions: [...flow.transitions, ...transitions] };
}
