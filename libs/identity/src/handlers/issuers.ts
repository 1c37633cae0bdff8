import { Injectable } from '@nestjs/common';
import {
  RunledgerError,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
} from '#kernel';
import { CodedThings, Database, Handles, Ledger, pageByCode, Rebuilds, Settings, type Rebuild } from '#platform';
import {
  deleteIssuer,
  getIssuer,
  IssuerDeleted,
  IssuerRegistered,
  listIssuers,
  putIssuer,
  tenantUri,
  type Issuer,
} from '../contract/index.js';
import { Issuers, type IssuerRow } from '../infra/entities.js';
import { findIssuer } from '../infra/issuer-tokens.js';
import { requirePublicKeys } from '../infra/public-keys.js';

const issuers = new CodedThings('issuer', Issuers);

@Injectable()
export class IssuerHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {}

  @Handles(putIssuer)
  put(caller: Caller, { ifMatch, jwksUrl, keys, ...given }: InputOf<typeof putIssuer>): Promise<Issuer> {
    if (keys) requirePublicKeys(keys);
    const data = { ...given, jwksUrl: jwksUrl ?? null, keys: keys ?? null };
    return this.db.inTenant(caller, async (tx) => {
      // Under two codes, deleting one would not shut the issuer out. A unique index would hinder a rebuild.
      await tx.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`issuers ${tx.tenant}`]);
      const other = await findIssuer(tx, data.issuer);
      if (other && other.code !== data.code)
        throw new RunledgerError('conflict', `This issuer is registered already, as "${other.code}"`);
      return this.view(await issuers.put(this.ledger, tx, data, { ifMatch, event: IssuerRegistered, data }));
    });
  }

  @Handles(getIssuer)
  async get(caller: Caller, { code }: ByCode): Promise<Issuer> {
    return this.view(await this.db.inTenant(caller, (tx) => issuers.require(tx, code)));
  }

  @Handles(listIssuers)
  list(caller: Caller, page: PageRequest): Promise<Page<Issuer>> {
    return this.db.inTenant(caller, (tx) => pageByCode(tx, Issuers, page, (row) => this.view(row)));
  }

  @Handles(deleteIssuer)
  delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, (tx) => issuers.delete(this.ledger, tx, input, IssuerDeleted));
  }

  @Rebuilds({ readModel: 'issuers', after: ['tenant'] })
  rebuild(rebuild: Rebuild): Promise<void> {
    return rebuild.codedRows('issuer/', Issuers, IssuerRegistered);
  }

  private view({ tenant, updatedAt, ...issuer }: IssuerRow): Issuer {
    const audience = tenantUri({ url: this.settings.publicUrl, tenant });
    return { ...issuer, audience, updatedAt: updatedAt.toISOString() };
  }
}
