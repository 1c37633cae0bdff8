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

export const BaseUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an address such as https://portal.example.com' })
  .max(300)
  .refine((text) => {
    const { href, origin, pathname } = new URL(text);
    return href === origin + pathname;
  }, 'may have a context path, but no user, query or fragment')
  .overwrite((text) => URL.parse(text)?.href.replace(/\/+$/, '') ?? text);

export const Site = z
  .object({ url: z.string().describe('With no slash at its end'), version: z.int(), updatedAt: Timestamp })
  .meta({ id: 'Site' });
export type Site = z.infer<typeof Site>;

const path = '/v1/connections/site';

export const putSite = defineOperation({
  name: 'putSite',
  kind: 'command',
  summary: "Connect a Liferay site, which is then searched in the library's place",
  permission: 'connections:write',
  http: { method: 'PUT', path, etag: 'version' },
  input: z.strictObject({ url: BaseUrl, ifMatch }),
  output: Site,
});

export const getSite = defineOperation({
  name: 'site',
  kind: 'query',
  summary: 'Read which Liferay site is connected',
  permission: 'connections:read',
  http: { method: 'GET', path, etag: 'version' },
  input: z.strictObject({}),
  output: Site,
});

export const deleteSite = defineOperation({
  name: 'deleteSite',
  kind: 'command',
  summary: 'Disconnect the Liferay site',
  permission: 'connections:write',
  http: { method: 'DELETE', path },
  input: z.strictObject({ ifMatch }),
  output: Deleted,
});

/** The address of the tenant's connected site, if it has one. */
export const connectedSite = defineQuestion<Stamped, string | undefined>('connectedSite');

export const SiteConnected = defineEvent({ type: 'SiteConnected', data: ByCode.extend({ url: z.string() }) });
export const SiteDisconnected = defineEvent({ type: 'SiteDisconnected', data: ByCode });
