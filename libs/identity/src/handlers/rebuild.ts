import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { LIMITS } from '#kernel';
import {
  Answers,
  Database,
  findChainFault,
  isEvent,
  pastEvent,
  readStream,
  Rebuilds,
  type Rebuild,
  type Transaction,
} from '#platform';
import { nextTenant, TENANT_STREAM, TenantCreated, type KnownTenant } from '../contract/index.js';
import { Roll } from '../infra/roll.js';
import { deletionsUnderWay } from './tenants.js';

async function codeOfTenant(tx: Transaction): Promise<string | null> {
  // An import under another code adds an event.
  const rows = await readStream(tx, TENANT_STREAM, 0, LIMITS.pageSize);
  const last = rows.at(-1);
  if (last && !findChainFault({ tenant: tx.tenant, stream: TENANT_STREAM }, rows, last)) {
    const event = pastEvent(last);
    if (isEvent(event, TenantCreated)) return event.data.code;
  }
  const [row] = await tx.query<{ code: string }>('SELECT code FROM identity.tenants WHERE tenant = $1', [tx.tenant]);
  return row?.code ?? null;
}

@Injectable()
export class IdentityRebuild {
  constructor(private readonly db: Database) {}

  @Answers(nextTenant)
  async next({ after }: { after: string | null }): Promise<KnownTenant | undefined> {
    const [row] = await this.db.call<{ id: string | null }>('identity.next_tenant', [after]);
    if (!row?.id) return undefined;
    // A transaction takes only a well-formed UUID, so no request can act in a tenant with another id either.
    if (!isUuid(row.id)) return this.next({ after: row.id });
    if ((await deletionsUnderWay(this.db)).includes(row.id)) return this.next({ after: row.id });
    return { id: row.id, code: await this.db.inTenant({ tenant: row.id }, codeOfTenant) };
  }

  @Rebuilds({ readModel: 'tenant', after: [] })
  async tenant(rebuild: Rebuild): Promise<void> {
    await rebuild.fromLastEvent(TENANT_STREAM, async (tx, last) => {
      const row = isEvent(last, TenantCreated)
        ? [last.data.code, JSON.stringify(last.data.name), last.appended.updatedAt]
        : [null, null, null];
      const [result] = await tx.query<{ done: boolean }>('SELECT identity.restore_tenant($1, $2, $3) AS done', row);
      if (!result?.done)
        rebuild.report('lost', TENANT_STREAM, "Another tenant's row has its code; rebuild all tenants again");
    });
    rebuild.advanced(1);
  }

  @Rebuilds({ readModel: 'users', after: ['tenant'] })
  async users(rebuild: Rebuild): Promise<void> {
    const roll = new Roll(rebuild.tenant);
    const lost = await rebuild.replay(
      'users',
      (event) => roll.take(event),
      (tx) => roll.store(tx),
    );
    for (const { id, user } of lost ?? []) {
      const code = roll.users.get(user)?.code ?? user;
      rebuild.report('lost', 'users', `The key ${id} of "${code}" has lost its digest; revoke it and issue another`);
    }
    rebuild.advanced(1);
  }
}
