import { z } from 'zod';
import { defineEvent, defineOperation, Timestamp } from '#kernel';

const Named = z.object({ id: z.string(), code: z.string(), name: z.string() });

export const Session = z
  .object({
    tenant: Named.meta({ id: 'SessionTenant' }),
    user: Named.extend({ roles: z.array(z.string()) }).meta({ id: 'SessionUser' }),
    credential: z.string().describe('`session`, `key` or `access-token`'),
    permissions: z.array(z.string()).describe('What this credential may do'),
    csrfToken: z.string().nullable().describe('Of a session: the value for the header X-CSRF-Token'),
    expiresAt: Timestamp.nullable().describe('When the session or key ends at the latest'),
  })
  .meta({ id: 'Session' });
export type Session = z.infer<typeof Session>;

export const getSession = defineOperation({
  name: 'session',
  kind: 'query',
  summary: 'Read who is signed in, to which tenant, and what they may do',
  permission: 'session:manage',
  http: { method: 'GET', path: '/v1/session' },
  input: z.strictObject({}),
  output: Session,
});

export const signOut = defineOperation({
  name: 'signOut',
  kind: 'command',
  summary: 'End the session that sends this. A key or token is left as it is',
  permission: 'session:manage',
  http: { method: 'DELETE', path: '/v1/session' },
  input: z.strictObject({}),
  output: z
    .object({
      ended: z.boolean(),
      providerUrl: z.string().nullable().describe("Where the browser can end the provider's session too"),
    })
    .meta({ id: 'SignedOut' }),
});

const SessionOfUser = z.object({ id: z.string(), user: z.string() });
export const SignedIn = defineEvent({ type: 'SignedIn', data: SessionOfUser.extend({ key: z.string().nullable() }) });
export const SignedOut = defineEvent({ type: 'SignedOut', data: SessionOfUser });
