import { BaseEdge, getBezierPath, Position, useInternalNode, type Edge, type EdgeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import type { Point, Size } from './layout';

/** `lane` parts the links between the same two nodes: 0 for a lone one, else -0.5, 0.5 and so on. */
export type LinkEdge = Edge<{ lane: number }, 'link'>;

const LONGEST_LABEL = 24;

export function lanesOf(links: readonly { from: string; to: string }[]): number[] {
  const pairs = Map.groupBy(links, ({ from, to }) => JSON.stringify([from, to].sort()));
  const lanes = new Map(
    [...pairs.values()].flatMap((pair) => pair.map((link, at) => [link, at - (pair.length - 1) / 2])),
  );
  return links.map((link) => lanes.get(link) ?? 0);
}

type Box = Point & Size;

function port({ x, y, width, height }: Box, side: Position, lane: number): Point {
  if (side === Position.Top || side === Position.Bottom)
    return { x: x + width / 2 + lane * 56, y: side === Position.Top ? y : y + height };
  return { x: side === Position.Left ? x : x + width, y: y + height / 2 + lane * 24 };
}

/** Downwards where there is room, as the layout runs. Files from other designers run in any direction. */
function sidesOf(from: Box, to: Box): [Position, Position] {
  const { width, height } = from;
  const [across, down] = [to.x - from.x, to.y - from.y];
  if (down > height + 28) return [Position.Bottom, Position.Top];
  if (Math.abs(across) > width + 16)
    return across > 0 ? [Position.Right, Position.Left] : [Position.Left, Position.Right];
  return down >= 0 ? [Position.Bottom, Position.Top] : [Position.Top, Position.Bottom];
}

function wayOf(from: Box, to: Box, lane: number): [path: string, labelX: number, labelY: number, ...number[]] {
  const { width, height } = from;
  const isLoop = from.x === to.x && from.y === to.y;
  // A way back, or to itself, goes round the side, so as not to cross the nodes between.
  if (isLoop || (to.y < from.y - 3 * height && Math.abs(to.x - from.x) <= width + 16)) {
    const [a, b] = [port(from, Position.Right, isLoop ? 0.6 : 0), port(to, Position.Right, isLoop ? -0.6 : 0)];
    const out = Math.max(a.x, b.x) + 72 + lane * 32;
    return [`M${a.x},${a.y} C${out},${a.y} ${out},${b.y} ${b.x},${b.y}`, (a.x + b.x + 6 * out) / 8, (a.y + b.y) / 2];
  }
  const [sourcePosition, targetPosition] = sidesOf(from, to);
  // Links that run side by side lean towards their other end, so as not to cross one that leaves from the middle.
  const isUpright = sourcePosition === Position.Top || sourcePosition === Position.Bottom;
  const lean =
    Math.abs(lane) === 0.5 && isUpright && Math.abs(to.x - from.x) > width / 2 ? Math.sign(to.x - from.x) * 0.8 : 0;
  const [a, b] = [port(from, sourcePosition, lane + lean), port(to, targetPosition, lane)];
  const way = getBezierPath({ sourceX: a.x, sourceY: a.y, sourcePosition, targetX: b.x, targetY: b.y, targetPosition });
  // Two links that cross do so in their middles, so a wide one has its label nearer its end.
  return isUpright && Math.abs(b.x - a.x) > width ? [way[0], a.x + (b.x - a.x) * 0.66, a.y + (b.y - a.y) * 0.58] : way;
}

function useBox(id: string): Box | undefined {
  const node = useInternalNode(id);
  return node && { ...node.internals.positionAbsolute, width: node.width ?? 0, height: node.height ?? 0 };
}

/** An arrow between the sides of two nodes that face each other, wherever their handles are. */
export function Link({ source, target, data, label, markerEnd }: EdgeProps<LinkEdge>): ReactNode {
  const [from, to] = [useBox(source), useBox(target)];
  if (!from || !to) return null;
  const [path, labelX, labelY] = wayOf(from, to, data?.lane ?? 0);
  const text = typeof label === 'string' && label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL)}…` : label;
  return (
    <BaseEdge {...{ path, labelX, labelY, markerEnd }} label={text} labelBgPadding={[5, 3]} labelBgBorderRadius={5} />
  );
}

export const EDGE_TYPES = { link: Link };
