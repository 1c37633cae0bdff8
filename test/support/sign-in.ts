import { fork } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { importJWK, SignJWT } from 'jose';
import { cleanUpLater } from './cleanup.js';

/** Keeps cookies by origin, and follows redirects one at a time. */
export class Browser {
  private readonly jars = new Map<string, Map<string, string>>();

  cookie(url: string) {
    return [...(this.jars.get(new URL(url).origin) ?? [])].map((pair) => pair.join('=')).join('; ');
  }

  async open(url: string, init: { method?: string; body?: any; headers?: Record<string, string> } = {}) {
    const response = await fetch(url, {
      ...init,
      redirect: 'manual',
      headers: { cookie: this.cookie(url), ...init.headers },
    });
    const jar = this.jars.get(new URL(url).origin) ?? new Map();
    this.jars.set(new URL(url).origin, jar);
    const cookies = response.headers.getSetCookie();
    for (const [, name, value] of cookies.map((line) => /^(.*?)=([^;]*)/.exec(line)!)) {
      if (value) jar.set(name, value);
      else jar.delete(name);
    }
    const [text, location] = [await response.text(), response.headers.get('location')];
    const body = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
    return { status: response.status, body, cookies, location: location ? new URL(location, url).href : '' };
  }
}

export class OidcProvider {
  private constructor(
    readonly issuer: string,
    private readonly keys: any[],
  ) {}

  static async start() {
    const child = fork('test/support/oidc-provider.js', { stdio: 'ignore', execArgv: [] });
    cleanUpLater(() => child.kill());
    const [{ issuer, keys }] = await once(child, 'message');
    return new OidcProvider(issuer, keys);
  }

  async steer(change: { client?: object; accounts?: object; tokenAlgorithm?: string }) {
    await fetch(`${this.issuer}/steer`, { method: 'POST', body: JSON.stringify(change) });
  }

  /** Fills in the provider's pages from `url` on, and gives the address to which it sends the browser back. */
  async logIn(url: string, login: string) {
    const browser = new Browser();
    while (url.startsWith(`${this.issuer}/`)) {
      const page = await browser.open(url);
      const prompt = /name="prompt" value="(\w+)"/.exec(page.body)?.[1];
      if (!page.location && !prompt) throw new Error(`The provider answered ${page.status}: ${page.body}`);
      const body = new URLSearchParams({ prompt: prompt ?? '', login, password: 'any' });
      url = page.location || (await browser.open(url, { method: 'POST', body })).location;
    }
    return url;
  }

  /** As an application would get it, by the code flow. */
  async accessToken(login: string, resource: string) {
    const verifier = randomUUID() + randomUUID();
    const client = { client_id: 'app', redirect_uri: APP.redirect_uris[0], resource };
    const pkce = { code_challenge: hash('sha256', verifier, 'base64url'), code_challenge_method: 'S256' };
    const query = new URLSearchParams({ ...client, ...pkce, response_type: 'code', scope: 'openid api' });
    const code = new URL(await this.logIn(`${this.issuer}/auth?${query}`, login)).searchParams.get('code')!;
    const body = new URLSearchParams({ ...client, grant_type: 'authorization_code', code, code_verifier: verifier });
    return (await new Browser().open(`${this.issuer}/token`, { method: 'POST', body })).body.access_token as string;
  }

  /** With the provider's own key, for times and claims that it would not give when asked. */
  async sign(claims: object) {
    const now = Math.floor(Date.now() / 1000);
    return new SignJWT({ iss: this.issuer, iat: now, exp: now + 600, ...claims })
      .setProtectedHeader({ alg: 'RS256', kid: 'rsa' })
      .sign(await importJWK(this.keys[0], 'RS256'));
  }
}

/** Nothing is ever sent to its address. */
export const APP = { client_id: 'app', token_endpoint_auth_method: 'none', redirect_uris: ['https://app.example/'] };
