import { Injectable } from '@nestjs/common';
import type { Caller, Deleted, InputOf, Stamped } from '#kernel';
import { Answers, CodedThings, Database, Handles, Ledger, Rebuilds, Settings, type Rebuild } from '#platform';
import {
  connectedHub,
  deleteHub,
  getHub,
  getOwnAddress,
  HubConnected,
  HubDisconnected,
  putHub,
  tenantUri,
  type Hub,
  type HubAddress,
  type OwnAddress,
} from '../contract/index.js';
import { Hubs, type HubRow } from '../infra/entities.js';

const HUB = 'hub';
const hubs = new CodedThings('hub connection', Hubs);

const view = ({ url, hubTenant, version, updatedAt }: HubRow): Hub => ({
  url,
  tenant: hubTenant,
  version,
  updatedAt: updatedAt.toISOString(),
});

@Injectable()
export class HubHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {}

  @Handles(putHub)
  async put(caller: Caller, { url, tenant: hubTenant, ifMatch }: InputOf<typeof putHub>): Promise<Hub> {
    const data = { code: HUB, url, hubTenant };
    const change = { ifMatch, event: HubConnected, data };
    return view(await this.db.inTenant(caller, (tx) => hubs.put(this.ledger, tx, data, change)));
  }

  @Handles(getHub)
  async get(caller: Caller): Promise<Hub> {
    return view(await this.db.inTenant(caller, (tx) => hubs.require(tx, HUB)));
  }

  @Handles(deleteHub)
  delete(caller: Caller, { ifMatch }: InputOf<typeof deleteHub>): Promise<Deleted> {
    return this.db.inTenant(caller, (tx) => hubs.delete(this.ledger, tx, { code: HUB, ifMatch }, HubDisconnected));
  }

  @Handles(getOwnAddress)
  own({ tenant }: Caller): Promise<OwnAddress> {
    const url = this.settings.publicUrl;
    return Promise.resolve({
      url,
      tenant,
      issuer: tenantUri({ url, tenant }),
      jwksUrl: `${url}/.well-known/jwks.json`,
    });
  }

  @Answers(connectedHub)
  address({ tenant, stamp }: Stamped): Promise<HubAddress | undefined> {
    return this.db.stampedRead({ tenant, stamp }, 'hub', async (tx) => {
      const sql = 'SELECT url, hub_tenant AS tenant FROM identity.hubs WHERE tenant = $1 AND code = $2';
      return (await tx.query<HubAddress>(sql, [tenant, HUB]))[0];
    });
  }

  @Rebuilds({ readModel: 'hubs', after: ['tenant'] })
  rebuild(rebuild: Rebuild): Promise<void> {
    return rebuild.codedRows('hub-connection/', Hubs, HubConnected);
  }
}
