import { Graph, layout } from '@dagrejs/dagre';

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export const NODE_SIZE: Size = { width: 184, height: 52 };

/** The top left corner of each node, with the flow running down the page. */
export function layOut(
  nodes: readonly ({ id: string } & Partial<Size>)[],
  links: readonly { from: string; to: string }[],
): Map<string, Point> {
  const graph = new Graph().setGraph({ rankdir: 'TB', nodesep: 40, ranksep: 64 }).setDefaultEdgeLabel(() => ({}));
  // Dagre keeps nodes in a plain object, where an id such as `constructor` is taken.
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const boxes = nodes.map(({ id, width = NODE_SIZE.width, height = NODE_SIZE.height }) => {
    const box = { width, height, x: 0, y: 0 };
    graph.setNode(keys.get(id) ?? '', box);
    return { id, box };
  });
  for (const link of links) {
    const [from, to] = [keys.get(link.from), keys.get(link.to)];
    if (from && to && from !== to) graph.setEdge(from, to);
  }
  layout(graph);
  return new Map(
    boxes.map(({ id, box }) => [id, { x: Math.round(box.x - box.width / 2), y: Math.round(box.y - box.height / 2) }]),
  );
}
