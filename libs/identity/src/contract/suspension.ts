import { z } from 'zod';
import { ByCode, defineEvent, defineOperation } from '#kernel';
import { Tenant } from './tenants.js';

export const suspendTenant = defineOperation({
  name: 'suspendTenant',
  kind: 'command',
  summary: "Refuse all of a tenant's requests, and stop its runs, triggers, mail and crawls where they are",
  permission: 'tenants:manage',
  http: { method: 'POST', path: '/v1/tenants/{code}/suspend' },
  input: ByCode,
  output: Tenant,
});

export const resumeTenant = defineOperation({
  name: 'resumeTenant',
  kind: 'command',
  summary: 'Let a suspended tenant go on',
  permission: 'tenants:manage',
  http: { method: 'POST', path: '/v1/tenants/{code}/resume' },
  input: ByCode,
  output: Tenant,
});

export const TenantSuspended = defineEvent({ type: 'TenantSuspended', data: z.object({}) });
export const TenantResumed = defineEvent({ type: 'TenantResumed', data: z.object({}) });
