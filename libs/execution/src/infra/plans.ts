import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { WorkflowPublished, type Plan } from '#contract/workflows';
import type { Message } from '#kernel';
import { Consumes, Database, type Transaction } from '#platform';
import { Graph } from '../domain/graph.js';

export interface StoredPlan {
  version: number;
  digest: string;
  graph: Graph;
}

export interface PlanRow {
  version: number;
  plan: string;
}

const CACHED_CHARACTERS = 32 * 1024 * 1024;

export const digestOf = (row: PlanRow): string => hash('sha256', row.plan, 'hex');
export const graphOf = (row: PlanRow): Graph => new Graph(JSON.parse(row.plan) as Plan);

/** Execution's own copy of each published version. A plan never changes, so it may be cached. */
@Injectable()
export class Plans {
  private readonly cache = new LRUCache<string, StoredPlan>({ maxSize: CACHED_CHARACTERS });

  constructor(private readonly db: Database) {}

  @Consumes({ consumer: 'execution.plans', topic: 'workflows', types: [WorkflowPublished.type] })
  async keep(tx: Transaction, messages: Message[]): Promise<void> {
    for (const message of messages) {
      const { code, version, plan } = WorkflowPublished.data.parse(message.data);
      const row = [tx.tenant, code, version, JSON.stringify(plan)];
      await tx.query('INSERT INTO execution.plans VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING', row);
    }
  }

  /** The newest plan from version `since` to `version` that has arrived here. */
  async newest(tenant: string, workflow: string, version: number, since = version): Promise<StoredPlan | undefined> {
    const cached = this.cache.get(`${tenant} ${version} ${workflow}`);
    if (cached) return cached;
    const row = await this.read(tenant, workflow, version, since);
    if (!row) return undefined;
    const plan = { version: row.version, digest: digestOf(row), graph: graphOf(row) };
    this.cache.set(`${tenant} ${row.version} ${workflow}`, plan, { size: row.plan.length });
    return plan;
  }

  /** What the database holds now. Replay checks that, not the cache. */
  read(tenant: string, workflow: string, version: number, since = version): Promise<PlanRow | undefined> {
    return this.db.sharedRead(tenant, `plan ${since} ${version} ${workflow}`, async (tx) => {
      const [row] = await tx.query<PlanRow>(
        `SELECT version, plan FROM execution.plans WHERE tenant = $1 AND workflow = $2 AND version BETWEEN $3 AND $4
         ORDER BY version DESC LIMIT 1`,
        [tenant, workflow, since, version],
      );
      return row;
    });
  }
}
