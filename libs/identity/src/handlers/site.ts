import { Injectable } from '@nestjs/common';
import type { Caller, Deleted, InputOf, Stamped } from '#kernel';
import { Answers, CodedThings, Database, Handles, Ledger, Rebuilds, type Rebuild } from '#platform';
import {
  connectedSite,
  deleteSite,
  getSite,
  openSiteToken,
  putSite,
  sealSiteToken,
  SiteConnected,
  SiteDisconnected,
  type Site,
  type TokenPlace,
} from '../contract/index.js';
import { Connections, type ConnectionRow } from '../infra/entities.js';
import { Vault } from '../infra/vault.js';

const SITE = 'site';
const connections = new CodedThings('connection', Connections);

const view = ({ url, version, updatedAt }: ConnectionRow): Site => ({
  url,
  version,
  updatedAt: updatedAt.toISOString(),
});

const placeOf = ({ tenant, run, site }: TokenPlace): string[] => ['site token', tenant, run, site];

@Injectable()
export class SiteHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly vault: Vault,
  ) {}

  @Handles(putSite)
  async put(caller: Caller, { url, ifMatch }: InputOf<typeof putSite>): Promise<Site> {
    const data = { code: SITE, url };
    const change = { ifMatch, event: SiteConnected, data };
    return view(await this.db.inTenant(caller, (tx) => connections.put(this.ledger, tx, data, change)));
  }

  @Handles(getSite)
  async get(caller: Caller): Promise<Site> {
    return view(await this.db.inTenant(caller, (tx) => connections.require(tx, SITE)));
  }

  @Handles(deleteSite)
  delete(caller: Caller, { ifMatch }: InputOf<typeof deleteSite>): Promise<Deleted> {
    return this.db.inTenant(caller, (tx) =>
      connections.delete(this.ledger, tx, { code: SITE, ifMatch }, SiteDisconnected),
    );
  }

  @Answers(connectedSite)
  address({ tenant, stamp }: Stamped): Promise<string | undefined> {
    return this.db.stampedRead({ tenant, stamp }, 'site', async (tx) => {
      const sql = 'SELECT url FROM identity.connections WHERE tenant = $1 AND code = $2';
      const [row] = await tx.query<{ url: string }>(sql, [tenant, SITE]);
      return row?.url;
    });
  }

  @Answers(sealSiteToken)
  seal({ token, ...place }: TokenPlace & { token: string }): Promise<string> {
    return this.vault.seal(placeOf(place), token);
  }

  @Answers(openSiteToken)
  open({ sealed, ...place }: TokenPlace & { sealed: string }): Promise<string> {
    return this.vault.open(placeOf(place), sealed);
  }

  @Rebuilds({ readModel: 'connections', after: ['tenant'] })
  rebuild(rebuild: Rebuild): Promise<void> {
    return rebuild.codedRows('connection/', Connections, SiteConnected);
  }
}
