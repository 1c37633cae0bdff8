import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  Codes,
  defineEvent,
  defineOperation,
  Deleted,
  Finding,
  isObject,
  Json,
  LIMITS,
  PageRequest,
  pageSchema,
  Timestamp,
  Title,
} from '#kernel';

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

const TEST = {
  field: Field,
  anyOf: Values.optional(),
  noneOf: Values.optional(),
  range: Range.optional(),
  notInRange: Range.optional(),
  exists: z.boolean().optional(),
};
const KINDS = ['anyOf', 'noneOf', 'range', 'notInRange', 'exists'];
const ONE_KIND = 'needs exactly one of anyOf, noneOf, range, notInRange and exists';
const hasOneKind = (test: Record<string, unknown>): boolean =>
  KINDS.filter((kind) => test[kind] !== undefined).length === 1;

const FieldTest = z.strictObject(TEST).refine(hasOneKind, ONE_KIND).meta({ id: 'BlueprintTest' });
export type FieldTest = z.infer<typeof FieldTest>;

const Filter = z
  .strictObject({
    ...TEST,
    or: z
      .array(FieldTest)
      .max(LIMITS.filterTests - 1)
      .optional()
      .describe('A document that passes one of these passes the filter too'),
  })
  .refine(hasOneKind, ONE_KIND)
  .meta({ id: 'BlueprintFilter' });
export type Filter = z.infer<typeof Filter>;

const Boost = z
  .strictObject({
    field: Field,
    anyOf: Values,
    weight: z.number().min(0.001).max(1000).describe('Multiplies the score'),
  })
  .meta({ id: 'BlueprintBoost' });
export type Boost = z.infer<typeof Boost>;

const Filters = z.array(Filter).max(LIMITS.blueprintClauses);
const Boosts = z.array(Boost).max(LIMITS.blueprintClauses);

export const BlueprintFields = z.object({ code: Code, title: Title, types: Codes, filters: Filters, boosts: Boosts });
export type BlueprintFields = z.infer<typeof BlueprintFields>;

export const BlueprintView = BlueprintFields.extend({ version: z.int(), updatedAt: Timestamp }).meta({
  id: 'Blueprint',
});
export type BlueprintView = z.infer<typeof BlueprintView>;

export const StoredBlueprint = BlueprintView.extend({
  warnings: z.array(Finding).describe('What an import left out or changed'),
}).meta({ id: 'StoredBlueprint' });
export type StoredBlueprint = z.infer<typeof StoredBlueprint>;

const LIFERAY_KEY =
  /^(configuration(Entry)?|\w+Configuration|element(Instances|Definition)|sxpElement|title_i18n|items)$/;

const isLiferayExport = (body: unknown): boolean =>
  Array.isArray(body) || (isObject(body) && Object.keys(body).some((key) => LIFERAY_KEY.test(key)));

export const putBlueprint = defineOperation({
  name: 'putBlueprint',
  kind: 'command',
  summary: 'Create or replace a blueprint, which narrows and weights a search, or import one from Liferay',
  permission: 'search-settings:write',
  http: {
    method: 'PUT',
    path: '/v1/blueprints/{code}',
    etag: 'version',
    foreign: { field: 'liferay', recognises: isLiferayExport },
  },
  input: ByCodeIfMatch.extend({
    title: Title.optional().describe('Required, unless the blueprint is imported'),
    types: Codes.default([]).describe('Only documents of these types; empty means all'),
    filters: Filters.default([]),
    boosts: Boosts.default([]),
    liferay: Json.optional().describe('A Liferay export to import. Over REST it may also be the whole body'),
  }).refine(
    ({ liferay, types, filters, boosts }) => liferay === undefined || [types, filters, boosts].flat().length === 0,
    {
      path: ['liferay'],
      error: 'cannot be combined with types, filters or boosts',
    },
  ),
  output: StoredBlueprint,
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
