import { z } from 'zod';
import { defineOperation, JsonObject, pageSchema } from '#kernel';

export const NodeTypeView = z
  .object({
    type: z.string(),
    title: z.string(),
    incoming: z.enum(['none', 'required', 'any']).describe('Whether a transition must lead to it'),
    exits: z.object({ min: z.int(), max: z.int().nullable().describe('Null for any number') }),
    settings: JsonObject.describe('A JSON Schema of its settings, as a builder writes them'),
  })
  .meta({ id: 'NodeType' });
export type NodeTypeView = z.infer<typeof NodeTypeView>;

export const listNodeTypes = defineOperation({
  name: 'nodeTypes',
  kind: 'query',
  summary: 'List the node types that this tenant may use. One that is connected to a hub has fewer',
  permission: 'workflows:read',
  http: { method: 'GET', path: '/v1/node-types' },
  input: z.strictObject({}),
  output: pageSchema(NodeTypeView),
});
