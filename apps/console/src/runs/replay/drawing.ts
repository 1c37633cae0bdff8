import type { RunGraph } from '#contract/execution';
import { CHOOSING_TYPES } from '#contract/workflows';
import { layOut, NODE_SIZE, type Point, type Size } from '../../graph/layout';
import { asText } from '../../ui/json';
import type { Step } from '../steps';

export interface DrawnNode {
  id: string;
  type: string;
  label: string;
  /** The group that it is in. */
  group?: string;
  position: Point;
}

export interface DrawnLink {
  from: string;
  to: string;
  label: string;
  attached: boolean;
}

export interface Drawing {
  nodes: Map<string, DrawnNode>;
  links: DrawnLink[];
  exits: Map<string, RunGraph['transitions']>;
  /** Of every node. */
  size: Size;
}

const CHOOSERS = new Set([...CHOOSING_TYPES, 'service']);

/** Wider than in the designer, as a node here also has its state and its time to show. */
const ROOMY: Size = { ...NODE_SIZE, width: 220 };
const GAP = 8;

/** The author's places, if every node has one to itself. */
function arranged({ nodes, transitions }: RunGraph): { places: Map<string, Point>; size: Size } {
  const given = nodes.flatMap(({ id, position }) => (position ? [[id, position] as const] : []));
  const apart = ({ width, height }: Size): boolean =>
    given.every(([, a], index) =>
      given.every(
        ([, b], other) => other <= index || Math.abs(a.x - b.x) >= width + GAP || Math.abs(a.y - b.y) >= height,
      ),
    );
  const size = given.length === nodes.length ? [ROOMY, NODE_SIZE].find(apart) : undefined;
  if (size) return { places: new Map(given), size };
  const boxes = nodes.map(({ id }) => ({ id, ...ROOMY }));
  return { places: layOut(boxes, transitions), size: ROOMY };
}

export function drawingOf(graph: RunGraph): Drawing {
  const { places, size } = arranged(graph);
  const nodes = new Map(
    graph.nodes.map(({ id, type, label }): [string, DrawnNode] => {
      const [, group, inner = id] = /^(.+)\/([^/]+)$/.exec(id) ?? [];
      return [id, { id, type, group, label: label ?? inner, position: places.get(id) ?? { x: 0, y: 0 } }];
    }),
  );
  const exits = Map.groupBy(graph.transitions, ({ from }) => from);
  const links = [...exits].flatMap(([from, own]) => {
    const chooses = CHOOSERS.has(nodes.get(from)?.type ?? '') && own.filter(({ kind }) => !kind).length > 1;
    // Two transitions between the same nodes would lie on each other.
    return [...Map.groupBy(own, ({ to }) => to)].map(([to, ways]) => {
      const attached = ways.some(({ kind }) => kind);
      const names = ways.map(({ label, name }) => label ?? name);
      return { from, to, attached, label: chooses && !attached ? names.join(', ') : '' };
    });
  });
  return { nodes, links, exits, size };
}

/** A tool that is not drawn has no node, and an MCP server is one node for many tools. */
export function titleOf({ node, start }: Step, drawing: Drawing): { type: string; label: string } {
  const [drawn, tool] = [drawing.nodes.get(node), asText(start.data.tool)];
  if (!drawn) return { type: node.includes('#') ? 'tool' : 'state', label: tool || node.replace(/.*#/, '') };
  return { type: drawn.type, label: drawn.type === 'mcp-server' && tool ? `${drawn.label}: ${tool}` : drawn.label };
}
