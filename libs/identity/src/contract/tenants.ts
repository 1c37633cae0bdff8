import { z } from 'zod';
import {
  ByCode,
  Code,
  defineEvent,
  defineOperation,
  defineQuestion,
  PageRequest,
  pageSchema,
  Timestamp,
  Title,
} from '#kernel';

export const Tenant = z
  .object({
    id: z.string(),
    code: Code,
    name: Title,
    suspended: z.boolean(),
    deleting: z.boolean(),
    createdAt: Timestamp,
  })
  .meta({ id: 'Tenant' });
export type Tenant = z.infer<typeof Tenant>;

export const createTenant = defineOperation({
  name: 'createTenant',
  kind: 'command',
  summary: 'Create a tenant with its first user, `admin`, whose key is shown this once',
  permission: 'tenants:manage',
  http: { method: 'POST', path: '/v1/tenants' },
  input: z.strictObject({ code: Code, name: Title }),
  output: Tenant.extend({ adminKey: z.string() }).meta({ id: 'NewTenant' }),
});

export const getTenant = defineOperation({
  name: 'tenant',
  kind: 'query',
  summary: 'Read a tenant',
  permission: 'tenants:manage',
  http: { method: 'GET', path: '/v1/tenants/{code}' },
  input: ByCode,
  output: Tenant,
});

export const listTenants = defineOperation({
  name: 'tenants',
  kind: 'query',
  summary: 'List the tenants',
  permission: 'tenants:manage',
  http: { method: 'GET', path: '/v1/tenants' },
  input: PageRequest,
  output: pageSchema(Tenant),
});

export const TENANT_STREAM = 'tenant';
export const TenantCreated = defineEvent({ type: 'TenantCreated', data: z.object({ code: Code, name: Title }) });

/** Throws for an unknown code, and for a tenant that is being deleted. */
export const tenantNamed = defineQuestion<string, Tenant>('tenantNamed');

/** The codes of the tenants with these ids. */
export const tenantCodes = defineQuestion<string[], Map<string, string>>('tenantCodes');

export interface KnownTenant {
  id: string;
  /** What its event says, else its row; null with neither. */
  code: string | null;
}

/** The tenant with the next id that events, a tenant's row or credentials name. A rebuild cannot trust the list. */
export const nextTenant = defineQuestion<{ after: string | null }, KnownTenant | undefined>('nextTenant');
