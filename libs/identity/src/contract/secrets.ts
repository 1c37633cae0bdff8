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
  type Caller,
  type Stamped,
} from '#kernel';

/** Headers that frame the request, or that the engine sets. */
const RESERVED_HEADER =
  /^(host|connection|content-\w+|transfer-encoding|upgrade|expect|keep-alive|te|idempotency-key)$/i;

const HeaderText = z.string().regex(/^[\x20-\x7e]*$/, 'must be printable ASCII on one line, as it is sent in a header');
const HeaderName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, 'must be the name of an HTTP header')
  .refine((name) => !RESERVED_HEADER.test(name), 'names a header that cannot carry a secret');
const Origin = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an origin such as https://api.example.com' })
  .max(300)
  .refine((url) => new URL(url).href === `${new URL(url).origin}/`, 'must be an origin only, with no path or user')
  .overwrite((url) => URL.parse(url)?.origin ?? url);

const Binding = z.object({ code: Code, origin: z.string(), header: z.string(), prefix: z.string() });
export const Secret = Binding.extend({ version: z.int(), updatedAt: Timestamp }).meta({ id: 'Secret' });
export type Secret = z.infer<typeof Secret>;

export const putSecret = defineOperation({
  name: 'putSecret',
  kind: 'command',
  summary: 'Store a secret for one origin. Its value is never read back',
  permission: 'secrets:write',
  http: { method: 'PUT', path: '/v1/secrets/{code}', etag: 'version' },
  input: ByCodeIfMatch.extend({
    value: z.string().trim().min(1).max(8192).pipe(HeaderText),
    origin: Origin,
    header: HeaderName.default('Authorization'),
    prefix: HeaderText.max(100)
      .optional()
      .describe('By default `Bearer ` in Authorization, and none in another header'),
  }),
  output: Secret,
});

export const getSecret = defineOperation({
  name: 'secret',
  kind: 'query',
  summary: 'Read where a secret is sent',
  permission: 'secrets:read',
  http: { method: 'GET', path: '/v1/secrets/{code}', etag: 'version' },
  input: ByCode,
  output: Secret,
});

export const listSecrets = defineOperation({
  name: 'secrets',
  kind: 'query',
  summary: 'List the secrets',
  permission: 'secrets:read',
  http: { method: 'GET', path: '/v1/secrets' },
  input: PageRequest,
  output: pageSchema(Secret),
});

export const deleteSecret = defineOperation({
  name: 'deleteSecret',
  kind: 'command',
  summary: 'Delete a secret',
  permission: 'secrets:write',
  http: { method: 'DELETE', path: '/v1/secrets/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

export type RevealedSecret = z.infer<typeof Binding> & { value: string };
export const revealSecret = defineQuestion<Stamped & { code: string }, RevealedSecret | undefined>('revealSecret');

/** A bearer token that a workflow's file held, and the origin that it is for. */
export type InlineToken = Record<'origin' | 'value', string>;
export interface InlineTokens {
  caller: Caller;
  tokens: InlineToken[];
}
/** The codes under which `keepInlineTokens` stores them. */
export const nameInlineTokens = defineQuestion<InlineTokens, string[]>('nameInlineTokens');
export const keepInlineTokens = defineQuestion<InlineTokens, undefined>('keepInlineTokens');

export const SecretStored = defineEvent({ type: 'SecretStored', data: Binding });
export const SecretDeleted = defineEvent({ type: 'SecretDeleted', data: ByCode });

/** For another context's secrets. `place` says whose and which, and the result belongs in a column named `sealed`. */
export const sealValue = defineQuestion<{ place: string[]; text: string }, string>('sealValue');
export const openValue = defineQuestion<{ place: string[]; sealed: string }, string>('openValue');
