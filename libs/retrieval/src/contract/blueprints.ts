import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  Codes,
  defineEvent,
  defineOperation,
  Deleted,
  LIMITS,
  PageRequest,
  pageSchema,
  Timestamp,
  Title,
} from '#kernel';

/** With the bounds of a weight, this also keeps the product of all boosts within a float. */
const MOST_CLAUSES = 50;

const Field = z.string().min(1).max(LIMITS.nameLength).describe('`type`, `tags`, or a key of `fields`');
const Text = z.string().max(LIMITS.titleLength);
const Values = z
  .array(z.union([Text, z.number(), z.boolean()], { error: 'must be text, a number, true or false' }))
  .max(LIMITS.listLength);
const Bound = z.union([z.number(), Text], { error: 'must be a number, or text such as an ISO date' }).optional();

const Range = z
  .strictObject({ gt: Bound, gte: Bound, lt: Bound, lte: Bound })
  .refine(
    (range) => new Set(Object.values(range).map((bound) => typeof bound)).size === 1,
    'needs some of gt, gte, lt and lte, all numbers or all text',
  )
  .meta({ id: 'BlueprintRange' });
export type Range = z.infer<typeof Range>;

const Filter = z
  .strictObject({
    field: Field,
    anyOf: Values.optional(),
    noneOf: Values.optional(),
    range: Range.optional(),
    exists: z.boolean().optional(),
  })
  .refine(
    ({ anyOf, noneOf, range, exists }) => [anyOf, noneOf, range, exists].filter((t) => t !== undefined).length === 1,
    'needs exactly one of anyOf, noneOf, range and exists',
  )
  .meta({ id: 'BlueprintFilter' });
export type Filter = z.infer<typeof Filter>;

const Boost = z
  .strictObject({
    field: Field,
    anyOf: Values,
    weight: z.number().min(0.001).max(1000).describe('Multiplies the score'),
  })
  .meta({ id: 'BlueprintBoost' });

const Filters = z.array(Filter).max(MOST_CLAUSES);
const Boosts = z.array(Boost).max(MOST_CLAUSES);

const BlueprintFields = z.object({ code: Code, title: Title, types: Codes, filters: Filters, boosts: Boosts });
export type BlueprintFields = z.infer<typeof BlueprintFields>;

export const BlueprintView = BlueprintFields.extend({ version: z.int(), updatedAt: Timestamp }).meta({
  id: 'Blueprint',
});
export type BlueprintView = z.infer<typeof BlueprintView>;

const LiferayPart = z
  .never('a Liferay blueprint export cannot be imported yet; send {title, types, filters, boosts}')
  .optional()
  .describe('Part of a Liferay blueprint export, which is refused');

export const putBlueprint = defineOperation({
  name: 'putBlueprint',
  kind: 'command',
  summary: 'Create or replace a blueprint, which narrows and weights a search',
  permission: 'search-settings:write',
  http: { method: 'PUT', path: '/v1/blueprints/{code}', etag: 'version' },
  input: ByCodeIfMatch.extend({
    configuration: LiferayPart,
    elementInstances: LiferayPart,
    title: Title,
    types: Codes.default([]).describe('Only documents of these types; empty means all'),
    filters: Filters.default([]),
    boosts: Boosts.default([]),
  }),
  output: BlueprintView,
});

export const getBlueprint = defineOperation({
  name: 'blueprint',
  kind: 'query',
  summary: 'Read a blueprint',
  permission: 'search-settings:read',
  http: { method: 'GET', path: '/v1/blueprints/{code}', etag: 'version' },
  input: ByCode,
  output: BlueprintView,
});

export const listBlueprints = defineOperation({
  name: 'blueprints',
  kind: 'query',
  summary: 'List the blueprints',
  permission: 'search-settings:read',
  http: { method: 'GET', path: '/v1/blueprints' },
  input: PageRequest,
  output: pageSchema(BlueprintView),
});

export const deleteBlueprint = defineOperation({
  name: 'deleteBlueprint',
  kind: 'command',
  summary: 'Delete a blueprint. A search or node that names it then fails',
  permission: 'search-settings:write',
  http: { method: 'DELETE', path: '/v1/blueprints/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

export const BlueprintDefined = defineEvent({ type: 'BlueprintDefined', data: BlueprintFields });
export const BlueprintDeleted = defineEvent({ type: 'BlueprintDeleted', data: ByCode });
