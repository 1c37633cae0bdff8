import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Configuration, CustomFetch, ServerMetadata } from 'openid-client';
import { isObject, messageOf, RunledgerError } from '#kernel';
import { Clock, OutboundClient, OutboundError, Settings } from '#platform';
import { excerpt, failing, redacted, redirectUriOf, tenantUri, type SignInFields } from '../contract/index.js';
import { claimAt, type Claims } from '../domain/claims.js';
import type { SignInRow } from './entities.js';
import { IssuerTokens } from './issuer-tokens.js';
import { Vault } from './vault.js';

const CALL_MS = 10_000;
const KEEP_MS = 5 * 60 * 1000;
/** Anyone can begin a sign-in, so a failure may not cause a fetch each time. */
const RETRY_MS = 1000;
const LARGEST_REPLY_BYTES = 256 * 1024;

/** What ties a provider's answer to the browser that asked. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

/** The provider is part of the place, so that pointing a secret elsewhere takes knowing it. */
export const placeOfSecret = (tenant: string, { issuer, clientId }: SignInFields): string[] => [
  'sign-in',
  tenant,
  issuer,
  clientId,
];

/** The library wraps what went wrong, and the provider's own words are in fields. */
function reasonOf(error: unknown): string {
  if (!isObject(error)) return messageOf(error);
  if (typeof error.error === 'string') return [error.error, error.error_description].filter(Boolean).join(': ');
  if (error.cause instanceof Response) return `${messageOf(error)} (${error.cause.status})`;
  return error.cause instanceof Error ? reasonOf(error.cause) : messageOf(error);
}

/** Speaks OpenID Connect to tenants' providers. The library is loaded on first use. */
@Injectable()
export class OidcClient {
  private readonly discovered = new LRUCache<string, Promise<ServerMetadata>>({ max: 1000, ttl: KEEP_MS });

  constructor(
    private readonly outbound: OutboundClient,
    private readonly tokens: IssuerTokens,
    private readonly vault: Vault,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  redirectUri(tenant: string): string {
    return redirectUriOf({ url: this.settings.publicUrl, tenant });
  }

  /** Not the hub's audience, so that no token is good for both. */
  audience(tenant: string): string {
    return `${tenantUri({ url: this.settings.publicUrl, tenant })}/api`;
  }

  async discover({ issuer, clientId }: Pick<SignInFields, 'issuer' | 'clientId'>): Promise<ServerMetadata> {
    const oidc = await import('openid-client');
    try {
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- it is marked only to stand out; `fetch` judges each address
      const options = { [oidc.customFetch]: this.fetch, execute: [oidc.allowInsecureRequests] };
      const metadata = (await oidc.discovery(new URL(issuer), clientId, {}, undefined, options)).serverMetadata();
      for (const name of ['authorization_endpoint', 'token_endpoint', 'jwks_uri'] as const) {
        const url = URL.parse(metadata[name] ?? '');
        if (!url) throw new Error(`it has no ${name}`);
        this.requireSecure(url);
      }
      return metadata;
    } catch (error) {
      throw new RunledgerError(
        'bad-gateway',
        `The discovery document of ${issuer} cannot be used: ${excerpt(reasonOf(error))}`,
      );
    }
  }

  async begin(provider: SignInRow): Promise<{ url: string; checks: Checks }> {
    const oidc = await import('openid-client');
    const checks = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
    const url = oidc.buildAuthorizationUrl(await this.configuration(provider), {
      redirect_uri: this.redirectUri(provider.tenant),
      scope: provider.fields.scopes.join(' '),
      state: checks.state,
      nonce: checks.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(checks.verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, checks };
  }

  /** Trades the code in `query` for the user's claims. The provider's tokens are not kept. */
  async finish(provider: SignInRow, query: string, { state, nonce, verifier }: Checks): Promise<Claims> {
    const oidc = await import('openid-client');
    const { tenant, fields } = provider;
    const secret = await this.secretOf(provider);
    if (secret === undefined)
      throw failing(
        'secret-lost',
        new RunledgerError('conflict', "The client's secret is lost; an admin must put the sign-in provider again"),
      );
    const config = await this.configuration(provider, secret);
    try {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const granted = await oidc.authorizationCodeGrant(config, new URL(this.redirectUri(tenant) + query), checks);
      const claims = await this.verify(provider, granted.id_token ?? '', fields.clientId);
      const wanted = ['name', 'email', fields.codeClaim, fields.rolesClaim].filter((name) => name !== null);
      if (!config.serverMetadata().userinfo_endpoint || wanted.every((name) => claimAt(claims, name) !== undefined))
        return claims;
      return { ...(await oidc.fetchUserInfo(config, granted.access_token, String(claims.sub))), ...claims };
    } catch (error) {
      if (error instanceof RunledgerError) throw error;
      const isDown = error instanceof Error && error.cause instanceof OutboundError;
      const message = `Signing in failed: ${excerpt(redacted(reasonOf(error), [secret]))}`;
      const failure = new RunledgerError(isDown ? 'bad-gateway' : 'unauthenticated', message);
      throw isObject(error) && error.error === 'access_denied' ? failing('declined', failure) : failure;
    }
  }

  async verify(provider: SignInRow, token: string, audience: string): Promise<Claims> {
    const { jwks_uri: jwksUrl = null } = await this.metadata(provider);
    return this.tokens.verify(token, { ...provider, ...provider.fields, jwksUrl, keys: null }, audience);
  }

  /** Null where the provider offers no sign-out, or cannot be asked. */
  async signOutUrl(provider: SignInRow): Promise<string | null> {
    const oidc = await import('openid-client');
    return this.configuration(provider)
      .then((config) => oidc.buildEndSessionUrl(config).href)
      .catch(() => null);
  }

  /** Empty for a client with none, and undefined where it does not open. */
  async secretOf({ tenant, fields, sealed }: SignInRow): Promise<string | undefined> {
    return fields.hasSecret ? this.vault.open(placeOfSecret(tenant, fields), sealed).catch(() => undefined) : '';
  }

  private metadata({ tenant, version, fields }: SignInRow): Promise<ServerMetadata> {
    const name = `${tenant} ${version} ${fields.issuer}`;
    const known = this.discovered.get(name);
    if (known) return known;
    const asked = this.discover(fields);
    this.discovered.set(name, asked);
    asked.catch(() => this.discovered.set(name, asked, { ttl: RETRY_MS }));
    return asked;
  }

  private async configuration(provider: SignInRow, secret = ''): Promise<Configuration> {
    const oidc = await import('openid-client');
    const server = await this.metadata(provider);
    // Servers disagree on how Basic's parts are escaped, so the body is used where it is offered.
    const inBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    const authentication = secret ? (inBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret) : oidc.None();
    const client = { [oidc.clockSkew]: Math.round((this.clock.now() - Date.now()) / 1000) };
    const config = new oidc.Configuration(server, provider.fields.clientId, client, authentication);
    config[oidc.customFetch] = this.fetch;
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- as above
    oidc.allowInsecureRequests(config);
    return config;
  }

  private requireSecure({ protocol, hostname, origin }: URL): void {
    const isListed = this.settings.env.RUNLEDGER_ALLOWED_HOSTS.some(({ host }) =>
      [host, `[${host}]`].includes(hostname),
    );
    if (protocol !== 'https:' && !(protocol === 'http:' && isListed))
      throw new Error(`${origin} must use HTTPS, unless RUNLEDGER_ALLOWED_HOSTS lists it`);
  }

  private readonly fetch: CustomFetch = async (address, { method, headers, body }) => {
    const url = new URL(address);
    this.requireSecure(url);
    const reply = await this.outbound.request({
      url,
      method,
      headers,
      credentials: {},
      body: body instanceof URLSearchParams ? body.toString() : undefined,
      timeoutMs: CALL_MS,
      signal: new AbortController().signal,
      redirect: 'manual',
    });
    if (reply.body.length > LARGEST_REPLY_BYTES)
      throw new Error(`${url.origin} sent more than ${LARGEST_REPLY_BYTES} bytes`);
    const text = new TextDecoder().decode(reply.body);
    return new Response(text || null, {
      status: reply.status,
      headers: { 'content-type': reply.headers['content-type'] ?? '' },
    });
  };
}
