import { Injectable } from '@nestjs/common';
import { decodeJwt, errors, jwtVerify, type JWTPayload } from 'jose';
import { validate as isUuid } from 'uuid';
import { messageOf, RunledgerError, type User } from '#kernel';
import { Clock, Database, Settings, type Transaction } from '#platform';
import { excerpt, Identity, tenantUri } from '../contract/index.js';
import { Issuers, type IssuerRow } from './entities.js';
import { IssuerKeys, type KeySource } from './issuer-keys.js';

export const CLOCK_TOLERANCE_SECONDS = 5;

const refusal = (message: string): RunledgerError => new RunledgerError('unauthenticated', message);

/** Of a credential that is or was real. Its holder must learn to get a new one, so this is never throttled. */
export class Lapsed extends RunledgerError {
  constructor(message: string) {
    super('unauthenticated', message);
  }
}

export const userDisabled = (): Lapsed => new Lapsed('The user is disabled');

export function findIssuer(tx: Transaction, issuer: string): Promise<IssuerRow | null> {
  return tx.table(Issuers).findOneBy({ tenant: tx.tenant, issuer });
}

export function claimsOf(token: string): JWTPayload | undefined {
  try {
    return decodeJwt(token);
  } catch {
    return undefined;
  }
}

/** Who the token says its user is, the issuer's own subject first. */
function identitiesIn({ sub, identity }: JWTPayload, { issuer, speaksFor }: IssuerRow): Identity[] {
  const [own, other] = [{ issuer, subject: sub }, identity].map((claim) => Identity.safeParse(claim).data);
  return [own, other && speaksFor.includes(other.issuer) ? other : undefined].flatMap((each) => each ?? []);
}

/** Checks the tokens of the issuers that tenants have registered. */
@Injectable()
export class IssuerTokens {
  constructor(
    private readonly db: Database,
    private readonly keys: IssuerKeys,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  /**
   * The signed audience names the tenant, so what other tenants register has no bearing on a token. It is never a bare
   * origin, so no HTTP node's token has it. Undefined for what is no JWT.
   */
  async holderOf(token: string): Promise<{ tenant: string; user: User } | undefined> {
    const claims = claimsOf(token);
    if (!claims) return undefined;
    const prefix = tenantUri({ url: this.settings.publicUrl, tenant: '' });
    const [audience, ...others] = [claims.aud]
      .flat()
      .filter((each) => typeof each === 'string' && each.startsWith(prefix));
    const tenant = audience?.slice(prefix.length) ?? '';
    if (!audience || others.length > 0 || !isUuid(tenant) || tenant !== tenant.toLowerCase())
      throw refusal(
        `The token is expired or not for this installation. Its audience must be ${prefix}{id}/api, or for the hub ${prefix}{id}`,
      );

    const { iss } = claims;
    const issuer = typeof iss === 'string' && (await this.db.inTenant({ tenant }, (tx) => findIssuer(tx, iss)));
    if (!issuer)
      throw refusal(
        `The token's issuer "${excerpt(JSON.stringify(iss ?? '').slice(1, -1))}" is not registered with its audience`,
      );
    const verified = await this.verify(token, issuer, audience);
    const [user] = await this.db.inTenant({ tenant }, (tx) =>
      tx.query<User & { disabled: boolean }>(
        `SELECT id, code, roles, disabled FROM identity.users WHERE tenant = $1 AND identity = ANY ($2)
         ORDER BY array_position($2, identity)`,
        [tenant, identitiesIn(verified, issuer).map((identity) => JSON.stringify(identity))],
      ),
    );
    if (user?.disabled) throw userDisabled();
    if (user) return { tenant, user };
    throw refusal(
      `No user has the identity ${excerpt(JSON.stringify({ issuer: issuer.issuer, subject: verified.sub }))}`,
    );
  }

  /** The claims of a token that this issuer signed for this audience, and that has not expired. */
  async verify(
    token: string,
    issuer: KeySource & Pick<IssuerRow, 'issuer' | 'algorithms'>,
    audience: string,
  ): Promise<JWTPayload> {
    const expected = {
      issuer: issuer.issuer,
      audience,
      algorithms: issuer.algorithms,
      requiredClaims: ['exp', 'sub'],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
      currentDate: new Date(this.clock.now()),
    };
    try {
      return (await jwtVerify(token, this.keys.of(issuer), expected)).payload;
    } catch (error) {
      if (error instanceof RunledgerError) throw error;
      if (error instanceof errors.JWTExpired)
        throw new Lapsed(`The token is refused: it has expired (${error.message})`);
      if (error instanceof errors.JWKSMultipleMatchingKeys)
        throw refusal('The token is refused: its issuer has several keys, and its "kid" does not say which');
      throw refusal(`The token is refused: ${excerpt(messageOf(error))}`);
    }
  }
}
