import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { BUILT_IN_VERSIONS, builtIn } from '#contract/agents';
import { positionsIn, WorkflowPublished, type Plan, type WorkflowRelease } from '#contract/workflows';
import type { Message } from '#kernel';
import { Consumes, Database, type Transaction } from '#platform';
import { isTest } from '../contract/index.js';
import type { RunStarted } from '../domain/events.js';
import { Graph } from '../domain/graph.js';
import { planDigestOf } from '../proof/stored-forms.js';
import { readTestPlan } from './test-plan-rows.js';

export interface StoredPlan {
  version: number;
  digest: string;
  graph: Graph;
}

export interface PlanRow {
  version: number;
  plan: string;
  /** Where its nodes are drawn, as JSON. It lies beside the plan, so that moving a node changes no digest. */
  positions: string;
}

export function planRowOf({
  version,
  plan,
  definition,
}: Omit<WorkflowRelease, 'roles'> & { version: number }): PlanRow {
  return { version, plan: JSON.stringify(plan), positions: JSON.stringify(positionsIn(definition, plan)) };
}

export async function insertPlan(
  tx: Transaction,
  workflow: string,
  { version, plan, positions }: PlanRow,
): Promise<void> {
  const row = [tx.tenant, workflow, version, plan, positions];
  await tx.query('INSERT INTO execution.plans VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING', row);
}

const CACHED_CHARACTERS = 32 * 1024 * 1024;

export const digestOf = (row: Pick<PlanRow, 'plan'>): string => planDigestOf(row.plan);
export const graphOf = (row: Pick<PlanRow, 'plan'>): Graph => new Graph(JSON.parse(row.plan) as Plan);

export const prepared = (row: PlanRow): StoredPlan => ({
  version: row.version,
  digest: digestOf(row),
  graph: graphOf(row),
});

/** The plans of the built-in agents are part of the program, and the same in every tenant. */
const BUILT_IN = new Map(
  BUILT_IN_VERSIONS.map((shipped) => {
    const row = planRowOf(shipped);
    return [`${shipped.version} ${shipped.code}`, { row, plan: prepared(row) }];
  }),
);

type Pin = Pick<RunStarted['facts'], 'workflow' | 'version' | 'planDigest'>;

/** The digest tells a built-in from a tenant's own workflow that had the code before a release took it. */
function pinnedBuiltIn({ workflow, version, planDigest }: Pin): { row: PlanRow; plan: StoredPlan } | undefined {
  const found = BUILT_IN.get(`${version} ${workflow}`);
  return found?.plan.digest === planDigest ? found : undefined;
}

/** Execution's own copy of each published version, and the plans of test runs. A plan never changes, so it may be cached. */
@Injectable()
export class Plans {
  private readonly cache = new LRUCache<string, StoredPlan>({ maxSize: CACHED_CHARACTERS });

  constructor(private readonly db: Database) {}

  @Consumes({ consumer: 'execution.plans', topic: 'workflows', types: [WorkflowPublished.type] })
  async keep(tx: Transaction, messages: Message[]): Promise<void> {
    for (const message of messages) {
      const published = WorkflowPublished.data.parse(message.data);
      await insertPlan(tx, published.code, planRowOf(published));
    }
  }

  /** The newest plan from version `since` to `version` that has arrived here. */
  async newest(tenant: string, workflow: string, version: number, since: number): Promise<StoredPlan | undefined> {
    return builtIn(workflow)
      ? BUILT_IN.get(`${version} ${workflow}`)?.plan
      : this.stored(tenant, workflow, version, since);
  }

  /** The version that a run started with. The caller compares its digest. */
  async pinned(tenant: string, pin: Pin): Promise<StoredPlan | undefined> {
    if (isTest(pin)) return this.tested(tenant, pin);
    return pinnedBuiltIn(pin)?.plan ?? this.stored(tenant, pin.workflow, pin.version, pin.version);
  }

  /** The same, as the database holds it now. Replay checks that, not the cache. */
  async pinnedRow(tenant: string, pin: Pin): Promise<PlanRow | undefined> {
    if (isTest(pin)) return this.db.inTenant({ tenant }, (tx) => readTestPlan(tx, pin.planDigest));
    return pinnedBuiltIn(pin)?.row ?? this.read(tenant, pin.workflow, pin.version, pin.version);
  }

  private async tested(tenant: string, pin: Pin): Promise<StoredPlan | undefined> {
    const key = `${tenant} test ${pin.planDigest}`;
    const cached = this.cache.get(key);
    if (cached) return cached;
    const row = await this.pinnedRow(tenant, pin);
    if (!row || digestOf(row) !== pin.planDigest) return undefined;
    const plan = prepared(row);
    this.cache.set(key, plan, { size: row.plan.length });
    return plan;
  }

  private async stored(
    tenant: string,
    workflow: string,
    version: number,
    since: number,
  ): Promise<StoredPlan | undefined> {
    const cached = this.cache.get(`${tenant} ${version} ${workflow}`);
    if (cached) return cached;
    const row = await this.read(tenant, workflow, version, since);
    if (!row) return undefined;
    const plan = prepared(row);
    this.cache.set(`${tenant} ${row.version} ${workflow}`, plan, { size: row.plan.length });
    return plan;
  }

  private read(tenant: string, workflow: string, version: number, since: number): Promise<PlanRow | undefined> {
    return this.db.sharedRead(tenant, `plan ${since} ${version} ${workflow}`, async (tx) => {
      const [row] = await tx.query<PlanRow>(
        `SELECT version, plan, positions FROM execution.plans WHERE tenant = $1 AND workflow = $2 AND version BETWEEN $3 AND $4
         ORDER BY version DESC LIMIT 1`,
        [tenant, workflow, since, version],
      );
      return row;
    });
  }
}
