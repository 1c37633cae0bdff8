import { z } from 'zod';
import { ByCode, defineEvent, defineOperation, Deleted, distinct, ifMatch, LIMITS, Roles, Timestamp } from '#kernel';
import type { HubAddress } from './hub.js';
import { Algorithm } from './issuers.js';

const Printable = z
  .string()
  .trim()
  .regex(/^[\x20-\x7e]+$/, 'must be printable ASCII on one line');
const ClaimName = z.string().min(1).max(300);
const Scope = z.string().regex(/^[\x21\x23-\x5b\x5d-\x7e]{1,300}$/, 'must be one scope, with no space');
const RoleRule = z
  .strictObject({ value: z.string().min(1).max(LIMITS.titleLength), roles: Roles })
  .meta({ id: 'RoleRule' });

const IssuerUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an address such as https://id.example.com' })
  .max(300)
  .regex(/^[\x21-\x7e]+$/, 'must be written in ASCII')
  .refine(
    (text) => !/[?#@]|\/\.well-known\//.test(text),
    'must be the issuer alone, with no login, query or /.well-known/',
  );

const SignInFields = z.object({
  issuer: z.string(),
  clientId: z.string(),
  hasSecret: z.boolean(),
  scopes: z.array(z.string()),
  algorithms: z.array(Algorithm),
  createUsers: z.boolean(),
  codeClaim: z.string().nullable(),
  rolesClaim: z.string().nullable(),
  roleMap: z.array(RoleRule),
  unmappedAsGroups: z.boolean(),
});
export type SignInFields = z.infer<typeof SignInFields>;

export const SignIn = SignInFields.extend({
  redirectUri: z.string().describe('To be registered with the provider'),
  audience: z.string().describe('The `aud` that access tokens must have. It names this tenant'),
  version: z.int(),
  updatedAt: Timestamp,
}).meta({ id: 'SignIn' });
export type SignIn = z.infer<typeof SignIn>;

/** Each tenant has its own, so that one tenant's provider cannot have another's codes sent to it. */
export const redirectUriOf = ({ url, tenant }: HubAddress): string => `${url}/auth/callback/${tenant}`;

/** Why a browser's sign-in failed, as `/sign-in?failed=` names it to the console. */
export const SignInFailure = z.enum([
  'bad-link',
  'no-provider',
  'other-tenant',
  'expired',
  'declined',
  'unknown-user',
  'disabled',
  'suspended',
  'last-admin',
  'secret-lost',
  'unreachable',
  'refused',
  'too-many',
  'unavailable',
]);
export type SignInFailure = z.infer<typeof SignInFailure>;

/** Marks an error whose code alone does not tell the cause. */
export const failing = <E extends Error>(cause: SignInFailure, error: E): E => Object.assign(error, { cause });

export const putSignIn = defineOperation({
  name: 'putSignIn',
  kind: 'command',
  summary: "Set the tenant's OpenID Connect provider. Its discovery document is read at once",
  permission: 'sign-in:write',
  http: { method: 'PUT', path: '/v1/sign-in', etag: 'version' },
  input: z
    .strictObject({
      issuer: IssuerUrl,
      clientId: Printable.max(300),
      clientSecret: Printable.max(2000)
        .or(z.literal(''))
        .optional()
        .describe('Never read back. Left out, it stays while issuer and clientId do; an empty one removes it'),
      scopes: z.array(Scope).max(50).overwrite(distinct).default(['openid', 'profile', 'email']),
      algorithms: z.array(Algorithm).min(1).overwrite(distinct).default(['ES256', 'RS256']),
      createUsers: z.boolean().default(false).describe('Whether whoever the provider knows becomes a user'),
      codeClaim: ClaimName.nullable().default(null).describe("The claim that gives a new user's code, if that is free"),
      rolesClaim: ClaimName.nullable().default(null).describe('Without one, roles are kept in Runledger'),
      roleMap: z
        .array(RoleRule)
        .max(LIMITS.listLength)
        .default([])
        .describe('The roles that each value of rolesClaim gives'),
      unmappedAsGroups: z
        .boolean()
        .default(false)
        .describe('Whether other values become roles, though never built-in ones'),
      ifMatch,
    })
    .refine(
      ({ rolesClaim, roleMap, unmappedAsGroups }) => rolesClaim !== null || (roleMap.length === 0 && !unmappedAsGroups),
      {
        path: ['rolesClaim'],
        error: 'must name the claim that roleMap and unmappedAsGroups read',
      },
    ),
  output: SignIn,
});

export const getSignIn = defineOperation({
  name: 'signIn',
  kind: 'query',
  summary: "Read the tenant's OpenID Connect provider",
  permission: 'sign-in:read',
  http: { method: 'GET', path: '/v1/sign-in', etag: 'version' },
  input: z.strictObject({}),
  output: SignIn,
});

export const deleteSignIn = defineOperation({
  name: 'deleteSignIn',
  kind: 'command',
  summary: 'Remove the provider. Its sessions end and its tokens are refused; the users stay',
  permission: 'sign-in:write',
  http: { method: 'DELETE', path: '/v1/sign-in' },
  input: z.strictObject({ ifMatch }),
  output: Deleted,
});

const BrowserOrigin = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an origin such as https://app.example.com' })
  .max(300)
  .refine((url) => new URL(url).href === `${new URL(url).origin}/`, 'must be an origin only, with no path or user')
  .refine((url) => !url.includes('*'), 'must be one origin; there are no wildcards')
  .overwrite((url) => URL.parse(url)?.origin ?? url);

export const BrowserOrigins = z
  .object({ origins: z.array(z.string()), version: z.int() })
  .meta({ id: 'BrowserOrigins' });
export type BrowserOrigins = z.infer<typeof BrowserOrigins>;

export const putOrigins = defineOperation({
  name: 'putOrigins',
  kind: 'command',
  summary: "Set the origins whose pages may call the API with this tenant's keys and tokens",
  permission: 'sign-in:write',
  http: { method: 'PUT', path: '/v1/origins', etag: 'version' },
  input: z.strictObject({ origins: z.array(BrowserOrigin).max(LIMITS.origins).overwrite(distinct), ifMatch }),
  output: BrowserOrigins,
});

export const getOrigins = defineOperation({
  name: 'origins',
  kind: 'query',
  summary: 'Read the origins whose pages may call the API',
  permission: 'sign-in:read',
  http: { method: 'GET', path: '/v1/origins', etag: 'version' },
  input: z.strictObject({}),
  output: BrowserOrigins,
});

export const SignInDefined = defineEvent({ type: 'SignInDefined', data: SignInFields });
export const SignInDeleted = defineEvent({ type: 'SignInDeleted', data: ByCode });
export const OriginsSet = defineEvent({ type: 'OriginsSet', data: BrowserOrigins.pick({ origins: true }) });
