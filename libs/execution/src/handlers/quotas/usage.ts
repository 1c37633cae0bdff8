import { Injectable } from '@nestjs/common';
import { findUsers, tenantCodes } from '#contract/identity';
import { distinct, type Caller, type InputOf, type Operator, type Page } from '#kernel';
import {
  Clock,
  Database,
  Handles,
  isEvent,
  Ledger,
  Questions,
  Rebuilds,
  Settings,
  type Rebuild,
  type Transaction,
} from '#platform';
import {
  getPrices,
  listInstallationUsage,
  listUsage,
  PricesSet,
  putPrices,
  type Price,
  type Prices,
  type UsageRow,
} from '../../contract/index.js';
import { periodAt } from '../../domain/spending.js';

const STREAM = 'prices';

type Request = InputOf<typeof listUsage> | InputOf<typeof listInstallationUsage>;

async function writePrices(tx: Transaction, models: Price[]): Promise<void> {
  await tx.query('DELETE FROM execution.prices WHERE tenant = $1', [tx.tenant]);
  if (models.length > 0)
    await tx.query('INSERT INTO execution.prices VALUES ($1, $2)', [tx.tenant, JSON.stringify(models)]);
}

function pageOf(
  rows: UsageRow[],
  { after, limit }: Request,
  named: (row: UsageRow) => Partial<UsageRow>,
): Page<UsageRow> {
  const items = rows.slice(0, limit).map((row) => ({ ...row, user: null, ...named(row) }));
  return { items, next: rows.length > limit ? String(Number(after ?? 0) + limit) : null };
}

@Injectable()
export class UsageHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  @Handles(listUsage)
  async list(caller: Caller, request: InputOf<typeof listUsage>): Promise<Page<UsageRow>> {
    const { models, installation } = await this.prices(caller);
    const rows = await this.db.inTenant(caller, (tx) =>
      tx.query<UsageRow>('SELECT * FROM execution.usage_report($1, $2, $3, $4, $5, $6, $7)', [
        tx.tenant,
        ...this.parametersOf(request, [...installation, ...models]),
      ]),
    );
    const ids = distinct(rows.flatMap(({ userId }) => userId ?? []));
    const users = await this.questions.ask(findUsers, { tenant: caller.tenant, ids });
    const codes = new Map<string | null, string>(users.map(({ id, code }) => [id, code]));
    return pageOf(rows, request, ({ userId }) => ({ user: codes.get(userId) ?? null }));
  }

  @Handles(listInstallationUsage)
  async ofTenants(_operator: Operator, request: InputOf<typeof listInstallationUsage>): Promise<Page<UsageRow>> {
    const prices = this.settings.env.RUNLEDGER_MODEL_PRICES;
    const rows = await this.db.call<UsageRow>('execution.usage_of_tenants', this.parametersOf(request, prices));
    const codes = await this.questions.ask(tenantCodes, distinct(rows.flatMap(({ tenant }) => tenant ?? [])));
    return pageOf(rows, request, ({ tenant }) => ({ tenant: tenant && (codes.get(tenant) ?? tenant) }));
  }

  @Handles(getPrices)
  async prices(caller: Caller): Promise<Prices> {
    const sql = 'SELECT models FROM execution.prices WHERE tenant = $1';
    const [row] = await this.db.inTenant(caller, (tx) => tx.query<{ models: string }>(sql, [tx.tenant]));
    return {
      models: JSON.parse(row?.models ?? '[]') as Price[],
      installation: this.settings.env.RUNLEDGER_MODEL_PRICES,
    };
  }

  @Handles(putPrices)
  async put(caller: Caller, { models }: InputOf<typeof putPrices>): Promise<Prices> {
    await this.db.inTenant(caller, async (tx) => {
      await (await this.ledger.open(tx, STREAM)).append(PricesSet, { models });
      await writePrices(tx, models);
    });
    return { models, installation: this.settings.env.RUNLEDGER_MODEL_PRICES };
  }

  @Rebuilds({ readModel: 'prices', after: [] })
  async rebuild(rebuild: Rebuild): Promise<void> {
    await rebuild.fromLastEvent(STREAM, (tx, last) =>
      writePrices(tx, isEvent(last, PricesSet) ? last.data.models : []),
    );
  }

  /** Of two prices for a model, the later counts. */
  private parametersOf({ from, to, by, after, limit }: Request, prices: Price[]): unknown[] {
    const each = [...new Map(prices.map((price) => [price.model, price])).values()];
    const firstDay = from ?? periodAt(this.clock.now(), 'month').firstDay;
    return [firstDay, to ?? 'infinity', by, JSON.stringify(each), Number(after ?? 0), limit + 1];
  }
}
