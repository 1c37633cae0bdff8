import { z } from 'zod';
import { ByCode, Code, defineOperation } from '#kernel';
import { Image } from './runs.js';

export const ProviderCheck = z
  .object({
    name: z.enum(['reply', 'tools', 'structure']),
    ok: z.boolean(),
    code: z.string().optional().describe('Why not: the code that a run would fail with, if it would'),
    message: z.string().optional(),
  })
  .meta({ id: 'ProviderCheck' });
export type ProviderCheck = z.infer<typeof ProviderCheck>;

export const testModelProvider = defineOperation({
  name: 'testModelProvider',
  kind: 'command',
  summary: "Ask one of a provider's models for a reply, a tool call and a structure",
  permission: 'connections:write',
  http: { method: 'POST', path: '/v1/model-providers/{code}/test' },
  input: ByCode.extend({ model: Code.describe("The provider's own name for it") }),
  output: z
    .object({
      ok: z.boolean().describe('Whether it replied. If not, nothing else was tried'),
      checks: z.array(ProviderCheck),
    })
    .meta({ id: 'ProviderTest' }),
});

export const getImage = defineOperation({
  name: 'image',
  kind: 'query',
  summary: 'Read a picture that a run has made',
  permission: 'runs:read',
  http: { method: 'GET', path: '/v1/images/{id}', picture: true },
  input: z.strictObject({ id: z.string() }),
  output: Image.extend({ run: z.string(), base64: z.string() }).meta({ id: 'ImageContent' }),
});
