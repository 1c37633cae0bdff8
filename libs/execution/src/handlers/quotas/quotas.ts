import { Injectable } from '@nestjs/common';
import { tenantNamed } from '#contract/identity';
import { Quotas, type ByCode, type Caller, type InputOf, type Operator } from '#kernel';
import {
  Clock,
  Database,
  Handles,
  isEvent,
  Ledger,
  Questions,
  Rebuilds,
  type Rebuild,
  type Transaction,
} from '#platform';
import { getQuotas, getTenantQuotas, putTenantQuotas, QuotasSet, type QuotaView } from '../../contract/index.js';
import { periodAt } from '../../domain/spending.js';
import { tokensSince } from '../../infra/quotas/quota-guard.js';

const STREAM = 'quotas';
const NONE = Quotas.parse({});

async function write(tx: Transaction, quotas: Quotas): Promise<void> {
  await tx.query(
    `INSERT INTO platform.standings (tenant, requests_per_minute, concurrent_runs, storage_bytes, tokens, token_period)
     VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (tenant) DO UPDATE
     SET (requests_per_minute, concurrent_runs, storage_bytes, tokens, token_period) = ($2, $3, $4, $5, $6)`,
    [
      tx.tenant,
      quotas.requestsPerMinute,
      quotas.concurrentRuns,
      quotas.storageBytes,
      quotas.tokens,
      quotas.tokenPeriod,
    ],
  );
}

@Injectable()
export class QuotaHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly clock: Clock,
  ) {}

  @Handles(putTenantQuotas)
  async put(_operator: Operator, { code, ...quotas }: InputOf<typeof putTenantQuotas>): Promise<QuotaView> {
    const { id: tenant } = await this.questions.ask(tenantNamed, code);
    return this.db.inTenant({ tenant, actor: 'operator' }, async (tx) => {
      await (await this.ledger.open(tx, STREAM)).append(QuotasSet, quotas, quotas);
      await write(tx, quotas);
      return this.view(tx);
    });
  }

  @Handles(getTenantQuotas)
  async ofTenant(_operator: Operator, { code }: ByCode): Promise<QuotaView> {
    const { id: tenant } = await this.questions.ask(tenantNamed, code);
    return this.db.inTenant({ tenant }, (tx) => this.view(tx));
  }

  @Handles(getQuotas)
  own(caller: Caller): Promise<QuotaView> {
    return this.db.inTenant(caller, (tx) => this.view(tx));
  }

  @Rebuilds({ readModel: 'quotas', after: [] })
  async rebuild(rebuild: Rebuild): Promise<void> {
    await rebuild.fromLastEvent(STREAM, async (tx, last) => {
      const rows = await tx.query('SELECT FROM platform.standings WHERE tenant = $1', [tx.tenant]);
      if (last ?? rows.length > 0) await write(tx, isEvent(last, QuotasSet) ? last.data : NONE);
    });
  }

  private async view(tx: Transaction): Promise<QuotaView> {
    const [quotas = NONE] = await tx.query<Quotas>(
      `SELECT tokens, token_period AS "tokenPeriod", concurrent_runs AS "concurrentRuns",
         requests_per_minute AS "requestsPerMinute", storage_bytes AS "storageBytes"
       FROM platform.standings WHERE tenant = $1`,
      [tx.tenant],
    );
    const [used] = await tx.query<Omit<QuotaView['used'], 'tokens'>>(
      `SELECT (SELECT coalesce(sum(bytes), 0)::float8 FROM platform.storage WHERE tenant = $1) AS "storageBytes",
         count(*)::int AS "concurrentRuns"
       FROM execution.runs WHERE tenant = $1 AND status IN ('queued', 'running') AND parent IS NULL`,
      [tx.tenant],
    );
    const { firstDay, end } = periodAt(this.clock.now(), quotas.tokenPeriod);
    const tokens = await tokensSince(tx, firstDay);
    return {
      ...quotas,
      used: { tokens, concurrentRuns: 0, storageBytes: 0, ...used },
      tokensRenewAt: new Date(end).toISOString(),
    };
  }
}
