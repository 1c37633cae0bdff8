import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  defineEvent,
  defineOperation,
  Deleted,
  distinct,
  JsonObject,
  LIMITS,
  PageRequest,
  pageSchema,
  Timestamp,
} from '#kernel';
import { Identity } from './users.js';

/** With a shared secret, whoever can check a token could also make one, so only these are offered. */
export const Algorithm = z.enum([
  'ES256',
  'ES384',
  'ES512',
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'EdDSA',
]);

const MOST_KEYS = 20;

const IssuerName = Identity.shape.issuer;
const JwksUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an address such as https://example.com/jwks.json' })
  .max(LIMITS.titleLength)
  .refine((text) => !new URL(text).username && !new URL(text).password, 'must not hold a login');

const IssuerFields = z.object({
  code: Code,
  issuer: z.string(),
  jwksUrl: z.string().nullable(),
  keys: z.array(JsonObject).nullable(),
  algorithms: z.array(Algorithm),
  speaksFor: z.array(z.string()),
});
export type IssuerFields = z.infer<typeof IssuerFields>;

export const Issuer = IssuerFields.extend({
  audience: z.string().describe('The `aud` that its tokens must have. It names this tenant'),
  version: z.int(),
  updatedAt: Timestamp,
}).meta({ id: 'Issuer' });
export type Issuer = z.infer<typeof Issuer>;

const path = '/v1/issuers/{code}';

export const putIssuer = defineOperation({
  name: 'putIssuer',
  kind: 'command',
  summary: 'Register an issuer, whose tokens the hub routes then take for the users whose identity they match',
  permission: 'issuers:write',
  http: { method: 'PUT', path, etag: 'version' },
  input: ByCodeIfMatch.extend({
    issuer: IssuerName.describe("Its tokens' `iss`, letter for letter"),
    jwksUrl: JwksUrl.nullish(),
    keys: z.array(JsonObject).min(1).max(MOST_KEYS).nullish().describe('Public JSON Web Keys, in place of jwksUrl'),
    algorithms: z.array(Algorithm).min(1).overwrite(distinct).default(['ES256', 'RS256']),
    speaksFor: z
      .array(IssuerName)
      .max(LIMITS.listLength)
      .overwrite(distinct)
      .default([])
      .describe('Other issuers, whose users it may name in the claim `identity`'),
  }).refine(({ jwksUrl, keys }) => !jwksUrl !== !keys, 'Give either jwksUrl or keys'),
  output: Issuer,
});

export const getIssuer = defineOperation({
  name: 'issuer',
  kind: 'query',
  summary: 'Read an issuer',
  permission: 'issuers:read',
  http: { method: 'GET', path, etag: 'version' },
  input: ByCode,
  output: Issuer,
});

export const listIssuers = defineOperation({
  name: 'issuers',
  kind: 'query',
  summary: 'List the issuers',
  permission: 'issuers:read',
  http: { method: 'GET', path: '/v1/issuers' },
  input: PageRequest,
  output: pageSchema(Issuer),
});

export const deleteIssuer = defineOperation({
  name: 'deleteIssuer',
  kind: 'command',
  summary: 'Delete an issuer. Its tokens are refused from the next request on',
  permission: 'issuers:write',
  http: { method: 'DELETE', path },
  input: ByCodeIfMatch,
  output: Deleted,
});

export const IssuerRegistered = defineEvent({ type: 'IssuerRegistered', data: IssuerFields });
export const IssuerDeleted = defineEvent({ type: 'IssuerDeleted', data: ByCode });
