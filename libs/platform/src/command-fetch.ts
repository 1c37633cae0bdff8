import { isLoopback, targetOf } from './outbound/proxy-choice.js';
import { NetworkSettings } from './settings/network.js';
import { readVariables, StartupError } from './settings/settings.js';

/** The `fetch` that takes the company's proxy and trusts its CA. A server on this machine is never called through a proxy. */
export async function fetchFor(address: string): Promise<typeof fetch> {
  const url = URL.parse(address);
  if (!url) return fetch;
  const { secure, host } = targetOf(url);
  const variables = readVariables();
  const proxies = isLoopback(host) ? [] : [secure ? 'HTTPS_PROXY' : 'HTTP_PROXY', 'NO_PROXY'];
  const names = [...proxies, ...proxies.map((name) => name.toLowerCase()), ...(secure ? ['NODE_EXTRA_CA_CERTS'] : [])];
  const given = Object.entries(variables).filter(([name]) => names.includes(name));
  if (given.length === 0) return fetch;

  const { data, error } = NetworkSettings.safeParse(Object.fromEntries(given));
  if (error)
    throw new StartupError(error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`).join('\n'));
  // Loaded only now, since undici would slow every command.
  const { Routes, fetchThrough } = await import('./outbound/routes.js');
  return fetchThrough(new Routes(data).dispatcher());
}
