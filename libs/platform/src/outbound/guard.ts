import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { mayConnect, type AllowedHost } from './address-guard.js';
import { OutboundError } from './outbound-error.js';
import { authorityOf, type Target } from './proxy-choice.js';

/** A single label, or an ending that the public DNS never has. */
const INTERNAL_NAME = /^[^.]*\.?$|\.(localhost|localdomain|local|internal|intranet|lan|home|corp|svc|arpa)\.?$/;

export type Resolver = (host: string) => Promise<LookupAddress[]>;

function refusal({ host, port }: Target, what = 'a private, loopback or link-local address'): OutboundError {
  const message = `${authorityOf(host, port)} is ${what} that RUNLEDGER_ALLOWED_HOSTS does not list`;
  return new OutboundError('address-refused', message);
}

/** Judges a target that a tenant chose, before each connection to it. */
export class Guard {
  constructor(
    private readonly allowed: readonly AllowedHost[],
    /** The operator vouches that the proxy keeps calls out of the internal network. */
    private readonly proxyResolves = false,
    private readonly resolve: Resolver = (host) => lookup(host, { all: true }),
  ) {}

  /** The only addresses to connect to, so that a second answer from DNS cannot differ. */
  async direct(target: Target): Promise<LookupAddress[]> {
    const passed = (await this.resolve(target.host)).filter((found) => this.passes(target, found));
    if (passed.length === 0) throw refusal(target);
    return passed;
  }

  /**
   * Whether the proxy must be given an address, since a name might resolve otherwise there. With TLS it need not: an
   * internal server has no certificate for a stranger's name.
   */
  pins(target: Target): boolean {
    return !target.secure && !this.proxyResolves && !isIP(target.host) && !this.lists(target);
  }

  /** The host to ask a proxy for. */
  async proxied(target: Target): Promise<string> {
    const { host } = target;
    if (this.lists(target)) return host;
    const found = await this.resolve(host).catch(() => []);
    // Each must pass, as the proxy may take any.
    if (!found.every((address) => this.passes(target, address))) throw refusal(target);
    const first = found.find(({ family }) => family === 4) ?? found[0];
    if (first) return this.pins(target) ? first.address : host;

    if (INTERNAL_NAME.test(host)) throw refusal(target, 'an internal name');
    if (this.proxyResolves) return host;
    const remedy = 'the operator can list it in RUNLEDGER_ALLOWED_HOSTS, or set RUNLEDGER_PROXY_RESOLVES';
    throw new OutboundError(
      'connection-failed',
      `${host} does not resolve here, so it cannot be judged; ${remedy}`,
      true,
    );
  }

  private lists({ host, port }: Target): boolean {
    return this.allowed.some((entry) => entry.host === host && (entry.port ?? port) === port);
  }

  private passes({ host, port }: Target, { address }: LookupAddress): boolean {
    return mayConnect(this.allowed, host, address, port);
  }
}
