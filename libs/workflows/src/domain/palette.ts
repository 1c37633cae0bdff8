import { z } from 'zod';
import { LIMITS, type Finding, type JsonObject } from '#kernel';
import { NODE_TYPES, WrittenAction, WrittenTimer, type NodeType, type NodeTypeView } from '../contract/index.js';
import { Findings } from './findings.js';
import { readNative } from './formats/native.js';
import { PARAM_FORMS } from './groups/param-forms.js';

/** All that a tenant which is connected to a hub runs itself. A new type is the hub's until it is listed here. */
const BESIDE_A_HUB: ReadonlySet<string> = new Set<NodeType>([
  'start',
  'end',
  'state',
  'fork',
  'join',
  'join-xor',
  'condition',
  'task',
  'agent',
]);

/** The settings that a plan holds in another form. */
const WRITTEN: Partial<Record<string, z.ZodType>> = {
  actions: z.array(WrittenAction).max(LIMITS.listLength).optional(),
  timers: z.array(WrittenTimer).max(LIMITS.listLength).optional(),
};

function viewOf(type: NodeType): NodeTypeView {
  const { title, incoming, exits, settings } = NODE_TYPES[type];
  const written: typeof WRITTEN = { ...WRITTEN, params: PARAM_FORMS[type] };
  const fields = Object.entries<z.ZodType>(settings.shape).map(([name, schema]) => [name, written[name] ?? schema]);
  const schema = z.toJSONSchema(z.object(Object.fromEntries(fields)), { io: 'input', unrepresentable: 'any' });
  const max = exits.max === Infinity ? null : exits.max;
  return { type, title, incoming, exits: { min: exits.min, max }, settings: schema as JsonObject };
}

export function palette(connected: boolean): NodeTypeView[] {
  return (Object.keys(NODE_TYPES) as NodeType[]).filter((type) => !connected || BESIDE_A_HUB.has(type)).map(viewOf);
}

/** An error for each node that only the hub at this address runs. A group is one, so what it holds needs no look. */
export function hubOnlyNodes(definition: JsonObject, hub: string): Finding[] {
  const findings = new Findings();
  for (const node of readNative(definition, new Findings())?.nodes ?? []) {
    if (!node.type || BESIDE_A_HUB.has(node.type)) continue;
    const predicate = `has the type ${NODE_TYPES[node.type].title}, which runs only on the hub that this tenant is connected to (${hub}); put it in an agent there, and call that with an AI Hub Agent node`;
    findings.about(node).error('hub-only-node', predicate, 'type');
  }
  return findings.errors;
}
