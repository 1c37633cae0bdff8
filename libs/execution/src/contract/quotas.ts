import { z } from 'zod';
import {
  ByCode,
  Code,
  defineEvent,
  defineOperation,
  LIMITS,
  PageRequest,
  pageSchema,
  Quotas,
  Timestamp,
} from '#kernel';

export const QuotaView = z
  .object({
    ...Quotas.shape,
    used: z.object({ tokens: z.number(), concurrentRuns: z.int(), storageBytes: z.number() }).meta({ id: 'QuotaUse' }),
    tokensRenewAt: Timestamp,
  })
  .meta({ id: 'Quotas' });
export type QuotaView = z.infer<typeof QuotaView>;

export const putTenantQuotas = defineOperation({
  name: 'putTenantQuotas',
  kind: 'command',
  summary: "Replace a tenant's quotas. One that is left out has no bound",
  permission: 'tenants:manage',
  http: { method: 'PUT', path: '/v1/tenants/{code}/quotas' },
  input: ByCode.extend(Quotas.shape),
  output: QuotaView,
});

export const getTenantQuotas = defineOperation({
  name: 'tenantQuotas',
  kind: 'query',
  summary: "Read a tenant's quotas, and how much of each it uses",
  permission: 'tenants:manage',
  http: { method: 'GET', path: '/v1/tenants/{code}/quotas' },
  input: ByCode,
  output: QuotaView,
});

export const getQuotas = defineOperation({
  name: 'quotas',
  kind: 'query',
  summary: "Read this tenant's quotas, and how much of each it uses",
  permission: 'usage:read',
  http: { method: 'GET', path: '/v1/quotas' },
  input: z.strictObject({}),
  output: QuotaView,
});

export const QuotasSet = defineEvent({ type: 'QuotasSet', data: Quotas });

/** With an agent's code after it, the stream of the model calls that none of its runs' events hold. Their facts are a spending. */
export const SPENDING_STREAM = 'spending/';
export const BacktestCalledModels = defineEvent({ type: 'BacktestCalledModels', data: z.object({}) });
/** Its run was cancelled or moved meanwhile, so its tokens are an estimate. */
export const ModelCallAbandoned = defineEvent({ type: 'ModelCallAbandoned', data: z.object({}) });

export const UsageRow = z
  .object({
    tenant: z.string().nullable(),
    day: z.string().nullable(),
    agent: z.string().nullable().describe('The code of the agent or workflow'),
    user: z.string().nullable().describe('Null also for a user who has been deleted'),
    userId: z.string().nullable(),
    model: z.string().nullable().describe('As workflows name it'),
    calls: z.number(),
    inputTokens: z.number(),
    outputTokens: z.number(),
    cost: z.number().nullable().describe("At today's prices, of the models that have one"),
    unpricedCalls: z.number(),
  })
  .meta({ id: 'UsageRow' });
export type UsageRow = z.infer<typeof UsageRow>;

const Day = z.iso.date('must be like 2026-01-31').refine((day) => day >= '1970', 'must be in 1970 or later');

function usageRequest<const Name extends string>(...names: [Name, ...Name[]]) {
  return PageRequest.extend({
    after: z
      .string()
      .regex(/^\d{1,9}$/, 'must be the `next` of the page before')
      .optional(),
    from: Day.optional().describe('By default the first day of this month (UTC)'),
    to: Day.optional().describe('The last day that counts'),
    by: z
      .array(z.enum(names))
      .max(names.length)
      .default([])
      .describe('A row for each combination of these; the other fields are null'),
  });
}

export const listUsage = defineOperation({
  name: 'usage',
  kind: 'query',
  summary: 'Add up the calls to models, with their tokens and cost',
  permission: 'usage:read',
  http: { method: 'GET', path: '/v1/usage' },
  input: usageRequest('day', 'agent', 'user', 'model'),
  output: pageSchema(UsageRow),
});

export const listInstallationUsage = defineOperation({
  name: 'installationUsage',
  kind: 'query',
  summary: "Add up every tenant's calls to models, at the installation's prices",
  permission: 'tenants:manage',
  http: { method: 'GET', path: '/v1/installation/usage' },
  input: usageRequest('tenant', 'day', 'model'),
  output: listUsage.output,
});

const perMillion = z.number().min(0).max(1e9);
export const Price = z.strictObject({ model: Code, input: perMillion, output: perMillion }).meta({ id: 'Price' });
export type Price = z.infer<typeof Price>;

const PriceList = z
  .array(Price)
  .max(LIMITS.listLength)
  .refine((prices) => new Set(prices.map(({ model }) => model)).size === prices.length, 'names a model twice')
  .describe('For a million tokens');
export const Prices = z
  .object({ models: PriceList, installation: PriceList.describe("The operator's, for all other models") })
  .meta({ id: 'Prices' });
export type Prices = z.infer<typeof Prices>;

export const putPrices = defineOperation({
  name: 'putPrices',
  kind: 'command',
  summary: "Replace the tenant's own prices of models",
  permission: 'connections:write',
  http: { method: 'PUT', path: '/v1/prices' },
  input: z.strictObject({ models: PriceList }),
  output: Prices,
});

export const getPrices = defineOperation({
  name: 'prices',
  kind: 'query',
  summary: 'Read the prices by which usage is costed',
  permission: 'usage:read',
  http: { method: 'GET', path: '/v1/prices' },
  input: z.strictObject({}),
  output: Prices,
});

export const PricesSet = defineEvent({ type: 'PricesSet', data: putPrices.input });
