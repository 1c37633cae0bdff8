import { Injectable } from '@nestjs/common';
import { requireMatch, type Caller, type InputOf } from '#kernel';
import {
  Database,
  Handles,
  isEvent,
  Ledger,
  OutboundClient,
  Rebuilds,
  type Rebuild,
  type Transaction,
} from '#platform';
import {
  AllowedHostsSet,
  getAllowedHosts,
  hostRefusal,
  putAllowedHosts,
  type AllowedHosts,
} from '../../contract/index.js';

const STREAM = 'allowed-hosts';

async function read(tx: Transaction): Promise<AllowedHosts> {
  const sql = 'SELECT hosts, version FROM identity.allowed_hosts WHERE tenant = $1';
  const [row] = await tx.query<AllowedHosts>(sql, [tx.tenant]);
  return row ?? { hosts: null, version: 0 };
}

async function store(tx: Transaction, list: AllowedHosts): Promise<AllowedHosts> {
  await tx.query(
    `INSERT INTO identity.allowed_hosts (tenant, version, hosts) VALUES ($1, $2, $3)
     ON CONFLICT (tenant) DO UPDATE SET version = excluded.version, hosts = excluded.hosts`,
    [tx.tenant, list.version, list.hosts],
  );
  return list;
}

@Injectable()
export class AllowedHostHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    outbound: OutboundClient,
  ) {
    outbound.takeHostRulesFrom(async (of) => {
      const { hosts } = await db.stampedRead(of, STREAM, read);
      return (url) => hostRefusal(hosts, url);
    });
  }

  @Handles(putAllowedHosts)
  put(caller: Caller, { hosts, ifMatch }: InputOf<typeof putAllowedHosts>): Promise<AllowedHosts> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, STREAM);
      requireMatch(ifMatch, (await read(tx)).version);
      const { version } = await stream.append(AllowedHostsSet, { hosts }, { hosts });
      return store(tx, { hosts, version });
    });
  }

  @Handles(getAllowedHosts)
  get(caller: Caller): Promise<AllowedHosts> {
    return this.db.inTenant(caller, read);
  }

  @Rebuilds({ readModel: 'allowed-hosts', after: [] })
  async rebuild(rebuild: Rebuild): Promise<void> {
    await rebuild.fromLastEvent(STREAM, async (tx, last) => {
      if (isEvent(last, AllowedHostsSet)) await store(tx, { hosts: last.data.hosts, version: last.appended.version });
      else await tx.query('DELETE FROM identity.allowed_hosts WHERE tenant = $1', [tx.tenant]);
    });
  }
}
