import { randomBytes, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { distinct, RunledgerError } from '#kernel';
import { Clock, Database, Settings, Standings, type OpenStream, type Transaction } from '#platform';
import { excerpt, failing, Identity, tenantUri, type SignInFields } from '../../contract/index.js';
import { profileIn, rolesAfter, rolesIn, type Claims } from '../../domain/claims.js';
import { Directory, type UserFields } from '../../infra/directory.js';
import { Users, type SignInRow, type UserRow } from '../../infra/entities.js';
import { claimsOf, CLOCK_TOLERANCE_SECONDS, userDisabled } from '../../infra/issuer-tokens.js';
import { OidcClient } from '../../infra/oidc-client.js';
import { findProvider, providerOf } from './sign-in.js';

const refusal = (message: string): RunledgerError =>
  new RunledgerError('unauthenticated', `The token is refused: ${message}`);

const sameRoles = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((role) => b.includes(role));

async function userWith(tx: Transaction, identity: Identity): Promise<UserRow | null> {
  const user = await tx
    .table(Users)
    .createQueryBuilder()
    .where('tenant = :tenant AND identity = :identity', { tenant: tx.tenant, identity: JSON.stringify(identity) })
    .getOne();
  if (user?.disabled) throw failing('disabled', userDisabled());
  return user;
}

async function freeCode(tx: Transaction, wanted: string | undefined): Promise<string> {
  const code = wanted ?? `user-${randomBytes(5).toString('hex')}`;
  return (await tx.table(Users).existsBy({ tenant: tx.tenant, code })) ? freeCode(tx, undefined) : code;
}

/** Turns what a provider says into the tenant's user, with the roles that it now gives. */
@Injectable()
export class ProviderUsers {
  constructor(
    private readonly db: Database,
    private readonly directory: Directory,
    private readonly oidc: OidcClient,
    private readonly standings: Standings,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  /** Undefined for what is no access token. Its signed audience names the tenant, whoever else uses the same provider. */
  async holderOf(token: string): Promise<UserRow | undefined> {
    const unchecked = claimsOf(token);
    const tenant = this.tenantIn([unchecked?.aud].flat());
    if (!tenant) return undefined;
    const provider = await providerOf(this.db, tenant);
    if (!provider || provider.fields.issuer !== unchecked?.iss)
      throw refusal('its "iss" is not the sign-in provider of its audience');
    const claims = await this.oidc.verify(provider, token, this.oidc.audience(tenant));
    const { identity, issuedAt } = this.subjectOf(claims, provider.fields);

    const user = await this.known(tenant, identity);
    const claimed = rolesIn(claims, provider.fields);
    const changes = user
      ? Boolean(claimed && !sameRoles(user.roles, rolesAfter(user, claimed, issuedAt)))
      : provider.fields.createUsers;
    // Only a token's first request writes.
    if (user && !changes && (!claimed || issuedAt <= user.claimsAt)) return user;
    // An event counts as a request of its own, since it is written before the request itself could be refused.
    await this.standings.admit(tenant, changes);
    return this.db.inTenant({ tenant }, async (tx) => this.admit(tx, await this.directory.open(tx), claims, 'token'));
  }

  /** Counts a sign-in as a request, unless it is of a stranger, who could otherwise use up the tenant's quota. */
  async countSignIn({ tenant, fields }: SignInRow, claims: Claims): Promise<void> {
    const user = await this.known(tenant, this.subjectOf(claims, fields).identity);
    await this.standings.admit(tenant, user !== null || fields.createUsers);
  }

  /** A sign-in always replaces the roles, name and address. A token replaces the roles, unless a newer one was seen. */
  async admit(tx: Transaction, stream: OpenStream, claims: Claims, by: 'sign-in' | 'token'): Promise<UserRow> {
    const rules = (await findProvider(tx))?.fields;
    if (!rules || rules.issuer !== claims.iss) throw refusal("the tenant's provider has changed");
    const { identity, issuedAt } = this.subjectOf(claims, rules);
    const before = await userWith(tx, identity);
    if (!before && !rules.createUsers)
      throw new RunledgerError(
        'forbidden',
        `No user has the identity ${excerpt(JSON.stringify(identity))}; ask an admin to add it`,
      );

    const [claimed, profile] = [rolesIn(claims, rules), profileIn(claims, rules.codeClaim)];
    let user: UserFields;
    if (!before) {
      const code = await freeCode(tx, profile.code);
      user = {
        id: randomUUID(),
        code,
        name: profile.name ?? code,
        email: profile.email ?? null,
        roles: claimed ?? [],
        identity,
      };
    } else if (by === 'token')
      user = { ...before, roles: claimed ? rolesAfter(before, claimed, issuedAt) : before.roles };
    else
      user = {
        ...before,
        name: profile.name ?? before.name,
        email: profile.email ?? before.email,
        roles: claimed ?? before.roles,
      };

    const isSame = before?.name === user.name && before.email === user.email && sameRoles(before.roles, user.roles);
    const row = isSame ? before : await this.directory.define(tx, stream, user);
    if (!isSame)
      await this.directory.requireAnAdmin(
        tx,
        before,
        'the provider no longer gives that role, so make another admin or mend the roleMap',
      );
    if (issuedAt > row.claimsAt)
      await tx.table(Users).update({ tenant: tx.tenant, id: row.id }, { claimsAt: issuedAt });
    return row;
  }

  private known(tenant: string, identity: Identity): Promise<UserRow | null> {
    return this.db.sharedRead(tenant, `identity ${JSON.stringify(identity)}`, (tx) => userWith(tx, identity));
  }

  private tenantIn(audiences: unknown[]): string | undefined {
    const prefix = tenantUri({ url: this.settings.publicUrl, tenant: '' });
    const [tenant, ...others] = distinct(audiences).flatMap((audience) => {
      const id = typeof audience === 'string' ? audience.slice(prefix.length).split('/')[0]?.toLowerCase() : undefined;
      return id && isUuid(id) && audience === this.oidc.audience(id) ? [id] : [];
    });
    if (others.length > 0) throw refusal('its "aud" names more than one tenant');
    return tenant;
  }

  private subjectOf({ sub, iat }: Claims, { issuer }: SignInFields): { identity: Identity; issuedAt: number } {
    const identity = Identity.safeParse({ issuer, subject: sub }).data;
    if (!identity) throw refusal('its "sub" must be text of 1 to 300 characters');
    // One from the future would keep its roles against all that follow.
    if (typeof iat !== 'number' || iat > this.clock.now() / 1000 + CLOCK_TOLERANCE_SECONDS)
      throw refusal('its "iat" is missing or lies in the future');
    return { identity, issuedAt: iat };
  }
}
