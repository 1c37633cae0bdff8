import { z } from 'zod';
import { defineEvent, defineOperation, distinct, ifMatch, LIMITS } from '#kernel';

const ENTRY_LENGTH = 300;
const ENTRY = /^(\*\.)?(\[[\da-f:.]+\]|[^\s:/\\@?#*%]+)(?::(\d{1,5}))?$/i;
const NAME = /^[\w-]+(\.[\w-]+)*$/;
const ADDRESS = /^(\[.*\]|[\d.]+)$/;

const hostOf = ({ hostname }: URL): string => hostname.replace(/\.$/, '');

/** Spelt as a URL's host is: in lower case and Punycode, and without a closing dot. Undefined if it is no entry. */
function normalised(entry: string): string | undefined {
  const [, wildcard = '', written = '', port] = ENTRY.exec(entry.trim()) ?? [];
  const url = URL.parse(`http://${written}:${port ?? ''}`);
  if (!url || Number(port) === 0) return undefined;
  const host = hostOf(url);
  if (ADDRESS.test(host) ? wildcard : !NAME.test(host)) return undefined;
  return wildcard + host + (port ? `:${Number(port)}` : '');
}

const Entry = z
  .string()
  .max(ENTRY_LENGTH)
  .refine(
    (entry) => normalised(entry) !== undefined,
    'must be like api.example.com, api.example.com:8443, *.example.com or [2001:db8::1], with no scheme or path',
  )
  .overwrite((entry) => normalised(entry) ?? entry);

export const AllowedHosts = z
  .object({ hosts: z.array(z.string()).nullable(), version: z.int().describe('0 until it is first set') })
  .meta({ id: 'AllowedHosts' });
export type AllowedHosts = z.infer<typeof AllowedHosts>;

const path = '/v1/allowed-hosts';

export const putAllowedHosts = defineOperation({
  name: 'putAllowedHosts',
  kind: 'command',
  summary: "Set the hosts that the tenant's workflows and crawls may call. It holds from the next call on",
  permission: 'connections:write',
  http: { method: 'PUT', path, etag: 'version' },
  input: z.strictObject({
    hosts: z
      .array(Entry)
      .max(LIMITS.listLength)
      .overwrite(distinct)
      .nullable()
      .describe('Null: all that the operator allows. An empty list: none'),
    ifMatch,
  }),
  output: AllowedHosts,
});

export const getAllowedHosts = defineOperation({
  name: 'allowedHosts',
  kind: 'query',
  summary: "Read the hosts that the tenant's workflows and crawls may call",
  permission: 'connections:read',
  http: { method: 'GET', path, etag: 'version' },
  input: z.strictObject({}),
  output: AllowedHosts,
});

/** Why a tenant with this list may not call the address, if it may not. */
export function hostRefusal(hosts: readonly string[] | null, url: URL): string | undefined {
  if (!hosts) return undefined;
  const host = hostOf(url);
  const withPort = `${host}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
  const covers = (entry: string, name: string): boolean =>
    entry.startsWith('*') ? name.endsWith(entry.slice(1)) : name === entry;
  if (hosts.some((entry) => covers(entry, host) || covers(entry, withPort))) return undefined;
  return `${withPort} is not among this tenant's allowed hosts; an admin lists them at ${path}`;
}

export const AllowedHostsSet = defineEvent({ type: 'AllowedHostsSet', data: AllowedHosts.pick({ hosts: true }) });
