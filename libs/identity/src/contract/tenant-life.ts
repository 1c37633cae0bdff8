import { z } from 'zod';
import { ByCode, Code, defineEvent, defineOperation } from '#kernel';
import type { SigningKey } from './signing-keys.js';

export const recoverTenant = defineOperation({
  name: 'recoverTenant',
  kind: 'command',
  summary: "Make a user an admin, with a new key that is shown this once. The tenant's audit log shows it",
  permission: 'tenants:manage',
  http: { method: 'POST', path: '/v1/tenants/{code}/recover' },
  input: ByCode.extend({
    user: Code.default('admin').describe('Made if there is none, and enabled if disabled'),
    reason: z.string().min(1).max(1000).optional().describe('For the audit log'),
  }),
  output: z.object({ user: Code, keyId: z.string(), adminKey: z.string() }).meta({ id: 'RecoveredAdmin' }),
});

export const deleteTenant = defineOperation({
  name: 'deleteTenant',
  kind: 'command',
  summary: 'Delete a suspended tenant with all that it has, its ledger too. This cannot be undone',
  permission: 'tenants:manage',
  http: { method: 'DELETE', path: '/v1/tenants/{code}' },
  input: ByCode.extend({ confirm: z.string().optional().describe("The tenant's code again") }),
  output: z
    .object({ deleted: z.boolean().describe('False while the rest is being deleted in the background') })
    .meta({ id: 'TenantDeletion' }),
});

export const AdminRecovered = defineEvent({
  type: 'AdminRecovered',
  data: z.object({ reason: z.string().optional() }),
});

export const SUSPENSION_STREAM = 'suspension';
export const MOVES_STREAM = 'moves';
export const TenantExported = defineEvent({ type: 'TenantExported', data: z.object({}) });
export const TenantImported = defineEvent({ type: 'TenantImported', data: z.object({}) });

export const SECRET_KEY_STREAM = 'secret-key';
/** A reset of the installation's secret key took this value. */
export const SecretLost = defineEvent({ type: 'SecretLost', data: z.object({}) });

export const SIGNING_KEYS_STREAM = 'signing-keys';
export const placeOfSigningKey = (tenant: string): string[] => ['checkpoint-key', tenant];

/** What a reset seals in the place of a tenant's signing key: the public keys that have signed so far. */
export interface LostSigningKeys {
  lost: SigningKey[];
}
