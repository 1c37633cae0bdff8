import { isObject } from '#kernel';
import { freeName, renamed } from './edits';
import { isFlow, same, textOf, withFields, type Fields, type Flow, type FlowNode } from './flow';
import { atField, atPart, entriesOf, keysOf, partsOf, titleOf, WHOLE, type Place } from './parts';

export type Side = 'mine' | 'theirs';

/** Something that both have changed, each in their own way. Undefined is deleted. */
export interface Clash {
  place: Place;
  mine: unknown;
  theirs: unknown;
}

type Three<T> = readonly [base: T, mine: T, theirs: T];
type Settle = (clash: Clash) => unknown;

const map3 = <T, U>([base, mine, theirs]: Three<T>, change: (each: T) => U): Three<U> => [
  change(base),
  change(mine),
  change(theirs),
];
const unplaced = (part: unknown): unknown => (isObject(part) ? withFields(part, { position: undefined }) : part);

function mergedParts(flows: Three<Flow>, parts: Three<Map<string, Fields>>, place: Place, settle: Settle): unknown[] {
  return keysOf(parts[1], parts[2]).flatMap((key) => {
    const three = map3(parts, (each) => each.get(key));
    const [was, mine, theirs] = three;
    const kept = mine ?? theirs ?? {};
    // Having moved a node is no reason to keep it from being deleted.
    if (was && !(mine && theirs) && same(unplaced(was), unplaced(kept))) return [];
    return mergedValue(three, atPart(place, titleOf(kept, flows)), settle) ?? [];
  });
}

function mergedGraph(flows: Three<Flow>, place: Place, settle: Settle): Map<string, unknown> {
  const nodeParts = map3(flows, (flow) => partsOf(flow, 'nodes'));
  const nodes = mergedParts(flows, nodeParts, place, settle) as FlowNode[];
  const links = map3(flows, (flow) => partsOf(flow, 'transitions'));
  // A node that is kept against one side's deletion gets back the transitions that went with it.
  for (const side of [1, 2] as const) {
    const spared = new Set(nodes.map(({ id }) => id).filter((id) => nodeParts[0].has(id) && !nodeParts[side].has(id)));
    for (const [key, link] of links[0])
      if (spared.has(textOf(link.from)) || spared.has(textOf(link.to))) links[side].set(key, link);
  }
  return new Map([
    ['nodes', nodes],
    ['transitions', mergedParts(flows, links, place, settle)],
  ]);
}

function mergedValue(values: Three<unknown>, place: Place, settle: Settle): unknown {
  const [base, mine, theirs] = values;
  if (same(base, theirs) || same(mine, theirs)) return mine;
  if (same(base, mine)) return theirs;
  if (!values.every(isObject)) return settle({ place, mine, theirs });
  const [was, ours, others] = map3(values as Three<Fields>, entriesOf);
  const graph = values.every(isFlow) ? mergedGraph(values as Three<Flow>, place, settle) : undefined;
  const field = (name: string): unknown => {
    if (graph?.has(name)) return graph.get(name);
    const three = map3([was, ours, others], (each) => each.get(name));
    if (name === 'position') return same(three[0], three[1]) ? three[2] : three[1];
    return mergedValue(three, atField(place, name), settle);
  };
  return withFields({}, Object.fromEntries(keysOf(ours, others).map((name) => [name, field(name)])));
}

/** Joins two sets of changes to `base`, field by field. Where they clash, `choose` is asked, in the clashes' order. */
export function merge(
  base: Fields,
  mine: Fields,
  theirs: Fields,
  choose: (index: number) => Side = () => 'mine',
): { merged: Fields; clashes: Clash[] } {
  const clashes: Clash[] = [];
  const settle: Settle = (clash) => clash[choose(clashes.push(clash) - 1)];
  return { merged: mergedValue([base, apart(base, mine, theirs), theirs], WHOLE, settle) as Fields, clashes };
}

/** Two people who each add an LLM node get the same id for it. Mine takes another, so that both stay. */
function apart(base: Fields, mine: Fields, theirs: Fields): Fields {
  if (!isFlow(base) || !isFlow(mine) || !isFlow(theirs)) return mine;
  const [was, others] = [partsOf(base, 'nodes'), partsOf(theirs, 'nodes')];
  const taken = new Set(keysOf(was, others, partsOf(mine, 'nodes')));
  const ids = new Map<string, string>();
  for (const node of mine.nodes) {
    if (was.has(node.id) || !others.has(node.id) || same(unplaced(node), unplaced(others.get(node.id)))) continue;
    const id = freeName(node.id, (name) => taken.has(name));
    taken.add(id);
    ids.set(node.id, id);
  }
  return ids.size > 0 ? renamed(mine, ids) : mine;
}
