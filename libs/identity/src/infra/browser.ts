// What a request's headers say of where it comes from.
import ipaddr from 'ipaddr.js';
import type { Presented } from '#kernel';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Some proxies add the client's port. */
function addressIn(text: string): Address | undefined {
  const bare = text.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  return ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined;
}

/** The nearest address that is no trusted proxy's. A client has a whole /64 of IPv6, which therefore counts as one. */
export function clientOf({ ip, headers }: Omit<Presented, 'method'>, proxies: readonly [Address, number][]): string {
  const hops = [headers['x-forwarded-for'] ?? []].flat().join().split(',');
  const isProxy = (address: Address): boolean =>
    proxies.some((range) => range[0].kind() === address.kind() && address.match(range));
  // A socket that has closed has no address.
  let client = ip ? addressIn(ip) : undefined;
  while (client && isProxy(client)) {
    const before = addressIn(hops.pop() ?? '');
    if (!before) break;
    client = before;
  }
  if (client instanceof ipaddr.IPv6)
    return `${new ipaddr.IPv6([...client.parts.slice(0, 4), 0, 0, 0, 0]).toString()}/64`;
  return client?.toString() ?? 'unknown';
}

/** The origin of the page that made the request, unless it is this installation's own, under any of its names. */
export function foreignOrigin({ origin, host }: Presented['headers'], publicUrl: string): string | undefined {
  if (origin === undefined) return undefined;
  const [page, own] = [URL.parse(String(origin)), new URL(publicUrl)];
  const isOwn = page && (page.host === own.host ? page.origin === own.origin : page.host === host);
  return isOwn ? undefined : String(origin);
}

/** The address for a path of this installation, and undefined for whatever a browser would take for another site. */
export function ownAddress(path: string, publicUrl: string): string | undefined {
  const url = path.startsWith('/') ? URL.parse(path, publicUrl) : null;
  return url?.origin === new URL(publicUrl).origin ? url.href : undefined;
}
