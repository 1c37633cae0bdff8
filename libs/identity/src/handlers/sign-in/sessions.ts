import { randomBytes, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { permits, TENANT_PERMISSIONS, type Caller, type OutputOf } from '#kernel';
import { Clock, Database, Handles, Settings, type OpenStream, type Transaction } from '#platform';
import { getSession, SignedIn, SignedOut, signOut, type Session } from '../../contract/index.js';
import type { Claims } from '../../domain/claims.js';
import { digestOfKey, Directory } from '../../infra/directory.js';
import { Keys, Users, type SignInRow } from '../../infra/entities.js';
import { Lapsed } from '../../infra/issuer-tokens.js';
import { OidcClient } from '../../infra/oidc-client.js';
import { dropSessions, insertSession } from '../../infra/session-rows.js';
import { ProviderUsers } from './provider-users.js';
import { providerOf } from './sign-in.js';

const HOUR_MS = 3_600_000;

/** The secret goes into the cookie, and only its digest is stored. */
export interface Opened {
  id: string;
  secret: string;
  expiresAt: Date;
}

@Injectable()
export class SessionHandlers {
  constructor(
    private readonly db: Database,
    private readonly directory: Directory,
    private readonly users: ProviderUsers,
    private readonly oidc: OidcClient,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  async openWithClaims(provider: SignInRow, claims: Claims): Promise<Opened> {
    await this.users.countSignIn(provider, claims);
    const { tenant } = provider;
    const scope: { tenant: string; actor?: string } = { tenant };
    return this.db.inTenant(scope, async (tx) => {
      const stream = await this.directory.open(tx);
      const { id } = await this.users.admit(tx, stream, claims, 'sign-in');
      // The roles were not the user's doing, but signing in is.
      scope.actor = id;
      return this.open(tx, stream, id, undefined);
    });
  }

  openWithKey(caller: Caller, key: NonNullable<Caller['key']>): Promise<Opened> {
    const { tenant, user } = caller;
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const holds =
        (await tx.table(Keys).existsBy({ tenant, id: key.id })) &&
        (await tx.table(Users).existsBy({ tenant, id: user.id, disabled: false }));
      if (!holds) throw new Lapsed('The key has just been revoked, or its user disabled');
      return this.open(tx, stream, user.id, key);
    });
  }

  @Handles(getSession)
  get(caller: Caller): Promise<Session> {
    const { tenant, user, credential, key, session } = caller;
    return this.db.inTenant(caller, async (tx) => {
      const { id, code, name, roles } = await this.directory.require(tx, user.code);
      const [own] = await tx.query<{ code: string; name: string }>(
        'SELECT code, name FROM identity.tenants WHERE tenant = $1',
        [tenant],
      );
      return {
        tenant: { id: tenant, code: own?.code ?? '', name: JSON.parse(own?.name ?? '""') as string },
        user: { id, code, name, roles },
        credential,
        permissions: TENANT_PERMISSIONS.filter((permission) => permits(caller, permission)),
        csrfToken: session?.csrfToken ?? null,
        expiresAt: (session ?? key)?.expiresAt?.toISOString() ?? null,
      };
    });
  }

  @Handles(signOut)
  async signOut(caller: Caller): Promise<OutputOf<typeof signOut>> {
    const ended = await this.end(caller);
    const provider = ended && !caller.key && (await providerOf(this.db, caller.tenant));
    return { ended, providerUrl: provider ? await this.oidc.signOutUrl(provider) : null };
  }

  async end(caller: Caller): Promise<boolean> {
    const [id, user] = [caller.session?.id, caller.user.id];
    if (id === undefined) return false;
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const ended = await dropSessions(tx, { id });
      if (ended) await stream.append(SignedOut, { id, user }, { user, session: id });
      return ended;
    });
  }

  private async open(tx: Transaction, stream: OpenStream, user: string, key: Caller['key']): Promise<Opened> {
    const [id, secret] = [randomUUID(), randomBytes(32).toString('base64url')];
    const latest = this.clock.now() + this.settings.env.RUNLEDGER_SESSION_HOURS * HOUR_MS;
    const expiresAt = new Date(Math.min(latest, key?.expiresAt?.getTime() ?? latest));
    const owner = { id, user, key: key?.id ?? null };
    await stream.append(SignedIn, owner, { user, session: id, key: key?.id });
    await insertSession(tx, owner, digestOfKey(secret), expiresAt);
    return { id, secret, expiresAt };
  }
}
