import { z } from 'zod';
import {
  ByCode,
  defineEvent,
  defineOperation,
  defineQuestion,
  Deleted,
  ifMatch,
  Timestamp,
  type Stamped,
} from '#kernel';
import { BaseUrl } from './site.js';

/** A tenant of some installation. */
export const HubAddress = z.object({
  url: BaseUrl.describe("The installation's RUNLEDGER_PUBLIC_URL"),
  tenant: z.uuid("must be the tenant's id, which GET /v1/connections/self gives on the hub").toLowerCase(),
});
export type HubAddress = z.infer<typeof HubAddress>;

/** What tokens call a tenant: the issuer of those that it signs, and the audience of those that its hub routes take. */
export const tenantUri = ({ url, tenant }: HubAddress): string => `${url}/tenants/${tenant}`;

export const Hub = HubAddress.extend({ version: z.int(), updatedAt: Timestamp }).meta({ id: 'Hub' });
export type Hub = z.infer<typeof Hub>;

const path = '/v1/connections/hub';

export const putHub = defineOperation({
  name: 'putHub',
  kind: 'command',
  summary: 'Connect a hub, on which Agent nodes then run their agents',
  permission: 'connections:write',
  http: { method: 'PUT', path, etag: 'version' },
  input: z.strictObject({ ...HubAddress.shape, ifMatch }),
  output: Hub,
});

export const getHub = defineOperation({
  name: 'hub',
  kind: 'query',
  summary: 'Read which hub is connected',
  permission: 'connections:read',
  http: { method: 'GET', path, etag: 'version' },
  input: z.strictObject({}),
  output: Hub,
});

export const deleteHub = defineOperation({
  name: 'deleteHub',
  kind: 'command',
  summary: 'Disconnect the hub',
  permission: 'connections:write',
  http: { method: 'DELETE', path },
  input: z.strictObject({ ifMatch }),
  output: Deleted,
});

export const OwnAddress = HubAddress.extend({ issuer: z.string(), jwksUrl: z.string() }).meta({ id: 'OwnAddress' });
export type OwnAddress = z.infer<typeof OwnAddress>;

export const getOwnAddress = defineOperation({
  name: 'ownAddress',
  kind: 'query',
  summary: 'Read what another installation needs to connect to this tenant, or to register it as an issuer',
  permission: 'connections:read',
  http: { method: 'GET', path: '/v1/connections/self' },
  input: z.strictObject({}),
  output: OwnAddress,
});

export const connectedHub = defineQuestion<Stamped, HubAddress | undefined>('connectedHub');

export const HubConnected = defineEvent({
  type: 'HubConnected',
  data: ByCode.extend({ url: z.string(), hubTenant: z.string() }),
});
export const HubDisconnected = defineEvent({ type: 'HubDisconnected', data: ByCode });
