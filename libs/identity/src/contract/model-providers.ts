import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  defineEvent,
  defineOperation,
  defineQuestion,
  Deleted,
  PageRequest,
  pageSchema,
  Timestamp,
  type Stamped,
} from '#kernel';
import { BaseUrl } from './site.js';

export const ModelApi = z.enum(['chat-completions', 'responses']);
export type ModelApi = z.infer<typeof ModelApi>;

export const isOpenAi = (baseUrl: string): boolean => /(^|\.)api\.openai\.com$/.test(new URL(baseUrl).hostname);

/** Every server speaks Chat Completions, but there OpenAI's newer reasoning models refuse tools. */
export const usualApi = (baseUrl: string): ModelApi => (isOpenAi(baseUrl) ? 'responses' : 'chat-completions');

const ProviderFields = z.object({
  code: Code,
  baseUrl: z.string(),
  api: ModelApi,
  contextWindow: z.int().nullable(),
  maxTokens: z.int().nullable(),
  imageModel: z.string().nullable(),
  hasKey: z.boolean(),
});
export type ProviderFields = z.infer<typeof ProviderFields>;

export const ModelProvider = ProviderFields.extend({ version: z.int(), updatedAt: Timestamp }).meta({
  id: 'ModelProvider',
});
export type ModelProvider = z.infer<typeof ModelProvider>;

const path = '/v1/model-providers/{code}';
const Tokens = z.int().min(1).max(1_000_000_000).nullish();

export const putModelProvider = defineOperation({
  name: 'putModelProvider',
  kind: 'command',
  summary: "Store a tenant's own model server. Its key is never read back",
  permission: 'connections:write',
  http: { method: 'PUT', path, etag: 'version' },
  input: ByCodeIfMatch.extend({
    code: Code.refine((code) => !code.includes('/'), 'may hold no slash, which parts it from the name of a model'),
    baseUrl: BaseUrl.describe('Such as https://api.openai.com/v1'),
    apiKey: z
      .string()
      .trim()
      .max(8192)
      .regex(/^[\x20-\x7e]*$/, 'must be printable ASCII on one line, as it is sent in a header')
      .nullish()
      .describe('Left out, no key is sent: an earlier one is not kept'),
    api: ModelApi.optional().describe("By default `responses` at OpenAI's own address, else `chat-completions`"),
    contextWindow: Tokens.describe('In tokens. State it for a server that cuts long requests in silence'),
    maxTokens: Tokens.describe('The longest reply to ask for'),
    imageModel: Code.nullish(),
  }),
  output: ModelProvider,
});

export const getModelProvider = defineOperation({
  name: 'modelProvider',
  kind: 'query',
  summary: 'Read a model provider',
  permission: 'connections:read',
  http: { method: 'GET', path, etag: 'version' },
  input: ByCode,
  output: ModelProvider,
});

export const listModelProviders = defineOperation({
  name: 'modelProviders',
  kind: 'query',
  summary: 'List the model providers',
  permission: 'connections:read',
  http: { method: 'GET', path: '/v1/model-providers' },
  input: PageRequest,
  output: pageSchema(ModelProvider),
});

export const deleteModelProvider = defineOperation({
  name: 'deleteModelProvider',
  kind: 'command',
  summary: 'Delete a model provider',
  permission: 'connections:write',
  http: { method: 'DELETE', path },
  input: ByCodeIfMatch,
  output: Deleted,
});

/** With `hasKey` and no `apiKey`, the key was lost. */
export type RevealedProvider = ModelProvider & { apiKey: string | undefined };
export const revealProvider = defineQuestion<Stamped & { code: string }, RevealedProvider | undefined>(
  'revealProvider',
);
/** The first by code that names an image model. */
export const revealImageProvider = defineQuestion<{ tenant: string }, RevealedProvider | undefined>(
  'revealImageProvider',
);

export const ModelProviderStored = defineEvent({ type: 'ModelProviderStored', data: ProviderFields });
export const ModelProviderDeleted = defineEvent({ type: 'ModelProviderDeleted', data: ByCode });
