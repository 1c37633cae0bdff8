import ipaddr from 'ipaddr.js';
import type { NetworkSettings, ProxyServer } from '../settings/network.js';
import { parseAllowedHost, withoutBrackets } from './address-guard.js';

export interface Target {
  secure: boolean;
  /** Without the brackets of IPv6. */
  host: string;
  port: number;
}

export function targetOf({ protocol, hostname, port }: Record<'protocol' | 'hostname' | 'port', string>): Target {
  const secure = protocol === 'https:';
  return { secure, host: withoutBrackets(hostname), port: Number(port) || (secure ? 443 : 80) };
}

export const authorityOf = (host: string, port: number): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

export const isLoopback = (host: string): boolean =>
  host === 'localhost' || (ipaddr.isValid(host) && ipaddr.process(host).range() === 'loopback');

const undotted = (host: string): string => host.replace(/\.$/, '');

/** Other programs read NO_PROXY too, so an entry in a dialect of theirs matches nothing and is no error. */
function exemption(entry: string): (target: Target) => boolean {
  if (entry === '*') return () => true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return ({ host }) => {
      const address = ipaddr.isValid(host) && ipaddr.process(host);
      return address && address.kind() === range[0].kind() && address.match(range);
    };
  }
  const listed = parseAllowedHost(entry.replace(/^\*?\./, ''));
  if (!listed) return () => false;
  const ending = `.${undotted(listed.host)}`;
  return ({ host, port }) => `.${undotted(host)}`.endsWith(ending) && (listed.port ?? port) === port;
}

export type ProxyChoice = (target: Target) => ProxyServer | undefined;

/** Undefined if no proxy is set. The process never calls its own port through one. */
export function proxyChoice(settings: NetworkSettings & { PORT?: number }): ProxyChoice | undefined {
  const forSecure = settings.https_proxy ?? settings.HTTPS_PROXY;
  const forPlain = settings.http_proxy ?? settings.HTTP_PROXY;
  if (!forSecure && !forPlain) return undefined;
  const exemptions = ((settings.no_proxy ?? settings.NO_PROXY)?.match(/[^\s,;]+/g) ?? []).map(exemption);
  exemptions.push(({ host, port }) => port === settings.PORT && isLoopback(host));
  return (target) => (exemptions.some((exempts) => exempts(target)) ? undefined : target.secure ? forSecure : forPlain);
}
