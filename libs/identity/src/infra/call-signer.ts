import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { calculateJwkThumbprint, exportJWK, jwtVerify, SignJWT, type JWK } from 'jose';
import { LRUCache } from 'lru-cache';
import { StartupError, type Clock, type Database } from '#platform';
import { tenantUri, type CallTokenRequest } from '../contract/index.js';
import type { UserSummary } from './directory.js';
import type { Vault } from './vault.js';

const PURPOSE = 'call-token';
const ALGORITHM = 'ES256';
const VALID_SECONDS = 300;
const REUSE_MS = 30_000;

/** Signs and checks the tokens that HTTP and Agent nodes send. Its key signs nothing else. */
export class CallSigner {
  // A signature costs more than the rest of an HTTP step, so calls with the very same claims share one for a while.
  private readonly recent = new LRUCache<string, Promise<string>>({ max: 5000, ttl: REUSE_MS });

  private constructor(
    private readonly privateKey: KeyObject,
    private readonly publicKey: KeyObject,
    readonly jwk: JWK,
    private readonly publicUrl: string,
    private readonly clock: Clock,
  ) {}

  /** The first start stores the key. A wrong secret key is noticed here, before anything is sealed with it. */
  static async load(db: Database, vault: Vault, clock: Clock, publicUrl: string): Promise<CallSigner> {
    await vault.admit(db);
    const place = ['signing-key', PURPOSE];
    const candidate = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    });
    const offered = await vault.seal(place, candidate.toString());
    const [stored] = await db.call<{ sealed: string }>('identity.signing_key', [PURPOSE, offered]);
    const pem = await vault.open(place, stored?.sealed ?? '').catch(() => {
      throw new StartupError("RUNLEDGER_SECRET_KEY: this is not the key that encrypted this installation's data");
    });
    const publicKey = createPublicKey(pem);
    const jwk = await exportJWK(publicKey);
    const described = { ...jwk, kid: await calculateJwkThumbprint(jwk), alg: ALGORITHM, use: 'sig' };
    return new CallSigner(createPrivateKey(pem), publicKey, described, publicUrl, clock);
  }

  sign({ tenant, audience, agent }: CallTokenRequest, user: UserSummary): Promise<string> {
    const claims = {
      iss: this.issuerPrefix + tenant,
      sub: user.id,
      aud: audience,
      user: user.code,
      identity: user.identity ?? undefined,
      agent: agent ?? undefined,
    };
    const key = JSON.stringify(claims);
    let token = this.recent.get(key);
    if (!token) {
      const now = Math.floor(this.clock.now() / 1000);
      const header = { alg: ALGORITHM, kid: this.jwk.kid, typ: 'JWT' };
      token = new SignJWT(claims)
        .setProtectedHeader(header)
        .setIssuedAt(now)
        .setExpirationTime(now + VALID_SECONDS)
        .sign(this.privateKey);
      this.recent.set(key, token);
    }
    return token;
  }

  /** Whom a token speaks for, if it is ours, unexpired, and was made for a call to this very installation. */
  async verify(token: string): Promise<{ tenant: string; id: string } | undefined> {
    const expected = {
      algorithms: [ALGORITHM],
      audience: new URL(this.publicUrl).origin,
      currentDate: new Date(this.clock.now()),
    };
    const { iss, sub } = (await jwtVerify(token, this.publicKey, expected).catch(() => undefined))?.payload ?? {};
    return sub && iss?.startsWith(this.issuerPrefix)
      ? { tenant: iss.slice(this.issuerPrefix.length), id: sub }
      : undefined;
  }

  private get issuerPrefix(): string {
    return tenantUri({ url: this.publicUrl, tenant: '' });
  }
}
