import { randomUUID, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { RunledgerError, whoHolds, type Caller, type Presented, type Principal, type User } from '#kernel';
import { Answers, Batcher, Clock, Database, Settings } from '#platform';
import { callToken, type CallTokenRequest } from '../contract/index.js';
import { CallSigner } from '../infra/call-signer.js';
import { digestOfKey, Directory, KEY_PREFIX } from '../infra/directory.js';
import { IssuerTokens, Lapsed, userDisabled } from '../infra/issuer-tokens.js';
import { Cookies, csrfTokenOf } from './sign-in/cookies.js';
import { OriginHandlers } from './sign-in/origins.js';
import { ProviderUsers } from './sign-in/provider-users.js';
import { Throttle } from './sign-in/throttle.js';

interface Holder extends User {
  digest: string;
  tenant: string;
  disabled: boolean;
  keyId: string | null;
  permissions: string[] | null;
  keyExpiresAt: Date | null;
}
type SessionHolder = Holder & { sessionId: string; expiresAt: Date };

function callerOf(tenant: string, { id, code, roles }: User, credential: Caller['credential']): Caller {
  return { kind: 'user', tenant, actor: id, user: { id, code, roles }, credential, request: randomUUID() };
}

function byDigest<Row extends Holder>(find: (digests: string[]) => Promise<Row[]>): Batcher<string, Row | undefined> {
  return new Batcher(async (digests) => {
    const rows = new Map((await find([...new Set(digests)])).map((row) => [row.digest, row]));
    return digests.map((digest) => rows.get(digest));
  });
}

/** Every request asks the database, so a revoked key or a role taken away holds at once, on every process. */
@Injectable()
export class Credentials {
  private readonly keys: Batcher<string, Holder | undefined>;
  private readonly sessions: Batcher<string, SessionHolder | undefined>;
  private readonly operatorDigest: Buffer;

  constructor(
    db: Database,
    settings: Settings,
    private readonly clock: Clock,
    private readonly directory: Directory,
    private readonly signer: CallSigner,
    private readonly issuerTokens: IssuerTokens,
    private readonly providerUsers: ProviderUsers,
    private readonly cookies: Cookies,
    private readonly origins: OriginHandlers,
    private readonly throttle: Throttle,
  ) {
    const idle = settings.env.RUNLEDGER_SESSION_IDLE_MINUTES;
    this.operatorDigest = Buffer.from(digestOfKey(settings.keys.operator));
    this.keys = byDigest((digests) => db.call<Holder>('identity.key_holders', [digests]));
    this.sessions = byDigest((digests) => db.call<SessionHolder>('identity.session_holders', [digests, idle]));
  }

  @Answers(whoHolds)
  async identify(presented: Presented): Promise<Principal> {
    const credential = /^Bearer +(\S.*)$/i.exec(String(presented.headers.authorization).trim())?.[1];
    if (!credential) return this.bySession(presented);
    const principal = await this.throttle.counting(presented, async () => {
      const holder = await this.holderOf(credential);
      if (!holder) throw new RunledgerError('unauthenticated', 'The key or token is unknown, revoked or expired');
      return holder;
    });
    await this.origins.requireListed(principal, presented);
    return principal;
  }

  /** Whose session a cookie is, with no look at who made the browser send it. */
  async sessionOf(secret: string): Promise<Caller | undefined> {
    const holder = await this.sessions.add(digestOfKey(secret));
    if (!holder || holder.disabled) return undefined;
    const session = { id: holder.sessionId, csrfToken: csrfTokenOf(secret), expiresAt: holder.expiresAt };
    return { ...this.holding(holder, 'session'), session };
  }

  private async bySession(presented: Presented): Promise<Caller> {
    const secret = this.cookies.sessionIn(presented);
    if (!secret) throw new RunledgerError('unauthenticated', 'Send a key in the header "Authorization: Bearer KEY"');
    const caller = await this.sessionOf(secret);
    if (!caller) throw new Lapsed('The session has ended; sign in again');
    this.cookies.requireMeant(presented, secret);
    return caller;
  }

  private holding(holder: Holder, credential: 'key' | 'session'): Caller {
    const { tenant, keyId: id, permissions, keyExpiresAt: expiresAt } = holder;
    if (holder.disabled) throw userDisabled();
    if (expiresAt && expiresAt.getTime() <= this.clock.now())
      throw new Lapsed(`The key expired at ${expiresAt.toISOString()}`);
    return { ...callerOf(tenant, holder, credential), key: id === null ? undefined : { id, permissions, expiresAt } };
  }

  private async holderOf(credential: string): Promise<Principal | undefined> {
    const digest = digestOfKey(credential);
    if (timingSafeEqual(Buffer.from(digest), this.operatorDigest)) return { kind: 'operator', request: randomUUID() };
    if (credential.startsWith(KEY_PREFIX)) {
      const holder = await this.keys.add(digest);
      return holder && this.holding(holder, 'key');
    }
    const subject = await this.signer.verify(credential);
    if (subject) {
      const user = await this.directory.byId(subject.tenant, subject.id);
      return user && callerOf(subject.tenant, user, 'token');
    }
    const signedIn = await this.providerUsers.holderOf(credential);
    if (signedIn) return callerOf(signedIn.tenant, signedIn, 'access-token');
    const holder = await this.issuerTokens.holderOf(credential);
    return holder && callerOf(holder.tenant, holder.user, 'issuer-token');
  }

  @Answers(callToken)
  async tokenFor(request: CallTokenRequest): Promise<string | undefined> {
    const { tenant, user: id, formerCode: code } = request;
    const former = code === undefined ? undefined : { id, code, roles: [], identity: null };
    const user = (await this.directory.byId(tenant, id, request.stamp)) ?? former;
    return user && this.signer.sign(request, user);
  }
}
