import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { ByCode, Operator } from '#kernel';
import {
  CatchUp,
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
  SUSPENSION_STREAM,
  tenantNamed,
  TenantResumed,
  TenantSuspended,
  type Tenant,
} from '../contract/index.js';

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

async function isFreshlyImported(tx: Transaction): Promise<boolean> {
  const [last] = await tx.query<{ facts: string | null }>(
    'SELECT facts FROM platform.events WHERE tenant = $1 AND stream = $2 ORDER BY seq DESC LIMIT 1',
    [tx.tenant, SUSPENSION_STREAM],
  );
  return (JSON.parse(last?.facts ?? '{}') as { imported?: boolean }).imported === true;
}

@Injectable()
export class Suspension implements OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly hints: Hints,
    private readonly catchUp: CatchUp,
  ) {}

  onModuleDestroy(): void {
    this.stopping.abort();
  }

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
    await rebuild.fromLastEvent(SUSPENSION_STREAM, (tx, last) => setSuspended(tx, isEvent(last, TenantSuspended)));
  }

  private async set(code: string, suspended: boolean): Promise<Tenant> {
    const tenant = await this.questions.ask(tenantNamed, code);
    // Messages that were on their way stayed behind, and a new one would move a consumer past them.
    if (!suspended && (await this.db.inTenant({ tenant: tenant.id }, isFreshlyImported)))
      await this.catchUp.run(tenant.id, this.stopping.signal);
    await this.db.inTenant({ tenant: tenant.id, actor: 'operator' }, async (tx) => {
      const stream = await this.ledger.open(tx, SUSPENSION_STREAM);
      if (await setSuspended(tx, suspended)) await stream.append(suspended ? TenantSuspended : TenantResumed, {});
    });
    this.hints.send('work');
    return { ...tenant, suspended };
  }
}
