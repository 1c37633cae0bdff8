import { z } from 'zod';
import { defineOperation, JsonObject, PageRequest, pageSchema } from '#kernel';
import type { Delegate } from './delegate.js';
import * as shipped from './shipped.js';

/** In the order of their keys. */
export const DELEGATES: ReadonlyMap<string, Delegate> = new Map(
  Object.values(shipped)
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map((delegate) => [delegate.key, delegate]),
);

const DelegateInput = z
  .object({
    name: z.string().nullable().describe("The run's variable that it reads. Null: those that the node declares"),
    required: z.boolean(),
    description: z.string(),
  })
  .meta({ id: 'DelegateInput' });

const DelegateOutput = z.object({ name: z.string(), description: z.string() }).meta({ id: 'DelegateOutput' });

export const DelegateSummary = z
  .object({
    key: z.string(),
    description: z.string(),
    inputs: z.array(DelegateInput),
    outputs: z.array(DelegateOutput).describe("What gets the result, beside the node's first output variable"),
    params: JsonObject.describe("A JSON Schema of the node's params"),
  })
  .meta({ id: 'Delegate' });
export type DelegateSummary = z.infer<typeof DelegateSummary>;

export const listDelegates = defineOperation({
  name: 'delegates',
  kind: 'query',
  summary: 'List the delegates that a Service node can name',
  permission: 'workflows:read',
  http: { method: 'GET', path: '/v1/delegates' },
  input: PageRequest,
  output: pageSchema(DelegateSummary),
});
