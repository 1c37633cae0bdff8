import ipaddr from 'ipaddr.js';

export interface AllowedHost {
  /** As a URL spells it, without the brackets of IPv6. */
  host: string;
  port?: number;
}

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

export const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');

export function parseAllowedHost(text: string): AllowedHost | undefined {
  if (ipaddr.IPv6.isValid(text)) return { host: ipaddr.process(text).toString() };
  const [, host = '', port] = /^(\[[\da-f:.]+\]|[^\s:/@?#*]+)(?::(\d+))?$/i.exec(text) ?? [];
  if (!URL.canParse(`http://${host}:${port ?? ''}`)) return undefined;
  return { host: withoutBrackets(new URL(`http://${host}`).hostname), port: port ? Number(port) : undefined };
}

/** Whether a tenant may connect to `address`, which `host` resolved to. The operator may list either. */
export function mayConnect(allowed: readonly AllowedHost[], host: string, address: string, port: number): boolean {
  const ip = ipaddr.process(address);
  const isPublic = ip.range() === 'unicast' && (ip.kind() === 'ipv4' || ip.match(GLOBAL_IPV6));
  const names = [host, ip.toString()];
  return isPublic || allowed.some((entry) => names.includes(entry.host) && (entry.port ?? port) === port);
}
