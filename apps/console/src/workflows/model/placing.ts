import { isObject } from '#kernel';
import { layOut, NODE_SIZE, type Point } from '../../graph/layout';
import { isFlow, isPoint, parsed, typeOf, type Fields, type Flow, type FlowNode } from './flow';

/** From one node to the next, across and down. */
export const PITCH = { x: NODE_SIZE.width + 40, y: NODE_SIZE.height + 64 };
const MARGIN = 12;

const touches = (a: Point, b: Point): boolean =>
  Math.abs(a.x - b.x) < NODE_SIZE.width + MARGIN && Math.abs(a.y - b.y) < NODE_SIZE.height + MARGIN;

/** The wanted place, or the first free one to its right. */
export function freeSpot(taken: readonly Point[], wanted: Point): Point {
  let spot = wanted;
  while (taken.some((other) => touches(other, spot))) spot = { x: spot.x + PITCH.x, y: spot.y };
  return spot;
}

export const moved = (flow: Flow, places: ReadonlyMap<string, Point>): Flow => ({
  ...flow,
  nodes: flow.nodes.map((node) => {
    const place = places.get(node.id);
    return place ? { ...node, position: { x: Math.round(place.x), y: Math.round(place.y) } } : node;
  }),
});

export const tidied = (flow: Flow): Flow =>
  moved(
    flow,
    layOut(
      flow.nodes.map(({ id }) => ({ id })),
      flow.transitions,
    ),
  );

function positioned(flow: Flow): Flow {
  const taken = flow.nodes.map(({ position }) => position).filter(isPoint);
  if (taken.length === flow.nodes.length) return flow;
  if (taken.length < flow.nodes.length / 2) return tidied(flow);
  const below = { x: Math.min(...taken.map(({ x }) => x)), y: Math.max(...taken.map(({ y }) => y)) + PITCH.y };
  const loose = flow.nodes.filter(({ position }) => !isPoint(position));
  return moved(flow, new Map(loose.map(({ id }, index) => [id, { x: below.x + index * PITCH.x, y: below.y }])));
}

function eachFlow(definition: Fields, change: (flow: Flow) => Flow): Fields {
  const flow = { ...definition, nodes: definition.nodes ?? [], transitions: definition.transitions ?? [] };
  if (!isFlow(flow)) return definition;
  const within = (node: FlowNode): FlowNode => {
    const inner = parsed(node.workflow) ?? {};
    return typeOf(node) === 'ai-agent' && isObject(inner) ? { ...node, workflow: eachFlow(inner, change) } : node;
  };
  return change({ ...flow, nodes: flow.nodes.map(within) });
}

/** Gives each node a position, in groups too. Those that have one keep it, unless most have none. */
export const placed = (definition: Fields): Fields => eachFlow(definition, positioned);

/** For a file from another designer, whose nodes may be smaller: where ours would overlap, it is laid out anew. */
export const uncrowded = (definition: Fields): Fields =>
  eachFlow(placed(definition), (flow) =>
    flow.nodes.some((a) => flow.nodes.some((b) => a !== b && touches(a.position, b.position))) ? tidied(flow) : flow,
  );
