import { Injectable } from '@nestjs/common';
import type { ByCode, Operator } from '#kernel';
import {
  Database,
  Handles,
  Hints,
  isEvent,
  Ledger,
  Questions,
  Rebuilds,
  type Rebuild,
  type Transaction,
} from '#platform';
import {
  resumeTenant,
  suspendTenant,
  tenantNamed,
  TenantResumed,
  TenantSuspended,
  type Tenant,
} from '../contract/index.js';

const STREAM = 'suspension';

/** Whether that changed anything. */
async function setSuspended(tx: Transaction, suspended: boolean): Promise<boolean> {
  const changed = await tx.query(
    suspended
      ? `INSERT INTO platform.standings AS s (tenant, suspended) VALUES ($1, true)
         ON CONFLICT (tenant) DO UPDATE SET suspended = true WHERE NOT s.suspended RETURNING 1`
      : 'UPDATE platform.standings SET suspended = false WHERE tenant = $1 AND suspended RETURNING 1',
    [tx.tenant],
  );
  return changed.length > 0;
}

@Injectable()
export class Suspension {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly hints: Hints,
  ) {}

  @Handles(suspendTenant)
  suspend(_operator: Operator, { code }: ByCode): Promise<Tenant> {
    return this.set(code, true);
  }

  @Handles(resumeTenant)
  resume(_operator: Operator, { code }: ByCode): Promise<Tenant> {
    return this.set(code, false);
  }

  @Rebuilds({ readModel: 'suspension', after: [] })
  async rebuild(rebuild: Rebuild): Promise<void> {
    await rebuild.fromLastEvent(STREAM, (tx, last) => setSuspended(tx, isEvent(last, TenantSuspended)));
  }

  private async set(code: string, suspended: boolean): Promise<Tenant> {
    const tenant = await this.questions.ask(tenantNamed, code);
    await this.db.inTenant({ tenant: tenant.id, actor: 'operator' }, async (tx) => {
      const stream = await this.ledger.open(tx, STREAM);
      if (await setSuspended(tx, suspended)) await stream.append(suspended ? TenantSuspended : TenantResumed, {});
    });
    this.hints.send('work');
    return { ...tenant, suspended };
  }
}
