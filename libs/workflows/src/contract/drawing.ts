// What a workflow looks like, with nothing of what it does.
import { z } from 'zod';
import { isObject, type JsonObject } from '#kernel';
import type { Plan } from './plan.js';

export const Position = z.object({ x: z.number(), y: z.number() }).meta({ id: 'Position' });

/** A list, since a node's id can be any text. */
export const Positions = z.array(z.object({ id: z.string(), x: z.number(), y: z.number() }));
export type Positions = z.infer<typeof Positions>;

export const Edge = z
  .object({
    from: z.string(),
    to: z.string(),
    name: z.string(),
    label: z.string().optional(),
    kind: z.enum(['tool', 'subagent']).optional().describe('Where it attaches its target, and is no part of the flow'),
  })
  .meta({ id: 'Edge' });
export type Edge = z.infer<typeof Edge>;

export function edgesOf({ nodes, transitions }: Plan): Edge[] {
  return [
    ...transitions
      .filter(({ ordersOnly }) => !ordersOnly)
      .map(({ from, to, name, label }) => ({ from, to, name, label })),
    ...nodes.flatMap(({ id: from, subagents = [], tools = [] }) => [
      ...subagents.map((to): Edge => ({ from, to, name: to, kind: 'subagent' })),
      ...tools.map((to): Edge => ({ from, to, name: to, kind: 'tool' })),
    ]),
  ];
}

/** None if the plan has a node that the definition does not list: each group has a canvas of its own. */
export function positionsIn({ nodes }: JsonObject, plan: Plan): Positions {
  const written = new Map(
    (Array.isArray(nodes) ? nodes : []).flatMap((node) => (isObject(node) ? [[node.id, node.position] as const] : [])),
  );
  if (!plan.nodes.every(({ id }) => written.has(id))) return [];
  return plan.nodes.flatMap(({ id }) => {
    const { data } = Position.safeParse(written.get(id));
    return data ? { id, ...data } : [];
  });
}
