import { hash, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { parse, serialize } from 'cookie';
import { RunledgerError, type Presented } from '#kernel';
import { Clock, Settings } from '#platform';
import { foreignOrigin } from '../../infra/browser.js';
import type { Checks } from '../../infra/oidc-client.js';
import { Vault } from '../../infra/vault.js';

const SESSION = 'session';
const FLOW = 'flow_';
const FLOW_SECONDS = 600;
/** Each tab that begins to sign in has a cookie of its own, and together they must fit into a header. */
const MOST_FLOWS = 4;

/** A sign-in that is under way. Only the browser that began it holds it, so a stranger can make us store nothing. */
export interface Flow extends Checks {
  returnTo: string;
}

/** Scripts may read this, and it tells nothing of the cookie. */
export const csrfTokenOf = (secret: string): string => hash('sha256', `csrf ${secret}`, 'base64url');

const sha256 = (text: string): Buffer => hash('sha256', text, 'buffer');
const flowName = (state: string): string => FLOW + sha256(state).toString('hex', 0, 8);
const placeOfFlow = (tenant: string, state: string): string[] => [
  'sign-in flow',
  tenant,
  sha256(state).toString('hex'),
];

/** Reads a browser's cookies, and gives the values for `Set-Cookie`. */
@Injectable()
export class Cookies {
  private readonly secure: boolean;
  private readonly prefix: string;

  constructor(
    private readonly settings: Settings,
    private readonly vault: Vault,
    private readonly clock: Clock,
  ) {
    this.secure = new URL(settings.publicUrl).protocol === 'https:';
    // With this prefix, no other host of the domain can set the cookie.
    this.prefix = `${this.secure ? '__Host-' : ''}runledger_`;
  }

  sessionIn(request: Presented): string | undefined {
    return this.all(request).get(SESSION);
  }

  session(secret: string, expiresAt: Date): string {
    return this.set(SESSION, secret, Math.ceil((expiresAt.getTime() - this.clock.now()) / 1000));
  }

  noSession(): string {
    return this.set(SESSION, '', 0);
  }

  /** A browser sends its cookie whoever asks it to. A WebSocket can have no header of ours, but always names its origin. */
  requireMeant(request: Presented, secret: string): void {
    const { method, headers } = request;
    this.requireOwnPage(request);
    if (headers.upgrade !== undefined && headers.origin === undefined)
      throw new RunledgerError('forbidden', 'A WebSocket with a session needs the header Origin');
    if (method === 'GET' || method === 'HEAD') return;
    if (!timingSafeEqual(sha256(String(headers['x-csrf-token'])), sha256(csrfTokenOf(secret))))
      throw new RunledgerError('forbidden', 'Send the csrfToken of GET /v1/session in the header X-CSRF-Token');
  }

  requireOwnPage({ headers }: Presented): void {
    if (foreignOrigin(headers, this.settings.publicUrl) !== undefined)
      throw new RunledgerError(
        'forbidden',
        "A session is for this installation's own pages; from another origin, send a key or token",
      );
  }

  async beginFlow(request: Presented, tenant: string, flow: Flow): Promise<string[]> {
    const text = JSON.stringify({ ...flow, until: this.clock.now() + FLOW_SECONDS * 1000 });
    const sealed = await this.vault.seal(placeOfFlow(tenant, flow.state), text);
    // Browsers send the oldest first.
    const oldest = [...this.all(request).keys()]
      .filter((name) => /^flow_[\da-f]{16}$/.test(name))
      .slice(0, 1 - MOST_FLOWS);
    return [...oldest.map((name) => this.set(name, '', 0)), this.set(flowName(flow.state), sealed, FLOW_SECONDS)];
  }

  async flowIn(request: Presented, tenant: string, state: string): Promise<Flow | undefined> {
    const sealed = this.all(request).get(flowName(state)) ?? '';
    const text = await this.vault.open(placeOfFlow(tenant, state), sealed).catch(() => undefined);
    const flow = text === undefined ? undefined : (JSON.parse(text) as Flow & { until: number });
    return flow && flow.until > this.clock.now() ? flow : undefined;
  }

  noFlow(state: string): string {
    return this.set(flowName(state), '', 0);
  }

  private all({ headers: { cookie = '' } }: Presented): Map<string, string | undefined> {
    const own = Object.entries(parse(String(cookie))).filter(([name]) => name.startsWith(this.prefix));
    return new Map(own.map(([name, value]) => [name.slice(this.prefix.length), value]));
  }

  /** Lax, since the way back from the provider is a navigation from another site. */
  private set(name: string, value: string, maxAge: number): string {
    return serialize(this.prefix + name, value, {
      httpOnly: true,
      sameSite: 'lax',
      secure: this.secure,
      path: '/',
      maxAge,
    });
  }
}
