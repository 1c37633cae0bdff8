import { Injectable } from '@nestjs/common';
import type { Facts } from '#kernel';
import { Clock, Outbox, outboxLine, RUN_ERASED, seal, Transport, type Head, type Transaction } from '#platform';
import { streamOf } from '../run-ids.js';
import { indexKey, type RunRow } from '../run-rows.js';

/** A batch ends at the first of these. */
export const RUNS_AT_ONCE = 50;
const EVENTS_AT_ONCE = 20_000;

const TABLES = [
  'events',
  'runs',
  'run_labels',
  'signals',
  'images',
  'site_tokens',
  'cancelled_keys',
  'hub_calls',
  'mail',
];

/** Says that a table's files hold something that was erased. */
export async function oweScrub(tx: Transaction, ...tables: string[]): Promise<void> {
  await tx.query('SELECT platform.owe_scrub($1)', [tables.map((table) => `execution.${table}`)]);
}

/** Erasure would hide that a payload was changed or dropped, so the first such event goes on record. */
async function inspect(tx: Transaction, run: RunRow): Promise<{ head: Head; tamperedAt?: number }> {
  const own = 'FROM execution.events WHERE tenant = $1 AND run = $2';
  const [found] = await tx.query<Head & { changed: number | null }>(
    `SELECT seq, encode(hash, 'hex') AS hash, (
       SELECT min(seq) ${own} AND sha256(convert_to(salt::text || payload, 'UTF8')) IS DISTINCT FROM digest
     ) AS changed ${own} ORDER BY seq DESC LIMIT 1`,
    [tx.tenant, run.id],
  );
  if (found && found.seq > run.headSeq) return { head: found, tamperedAt: found.changed ?? run.headSeq + 1 };
  return { head: { seq: run.headSeq, hash: run.headHash }, tamperedAt: found?.changed ?? undefined };
}

@Injectable()
export class RunEraser {
  constructor(
    private readonly clock: Clock,
    private readonly transport: Transport,
    private readonly outbox: Outbox,
  ) {}

  /** Erases as many of the runs, in order, as fit in one batch, and gives their ids. The caller holds the erasure lock. */
  async erase(tx: Transaction, runs: readonly RunRow[], facts: Facts): Promise<Set<string>> {
    const erased = new Set<string>();
    let events = 0;
    for (const run of runs) {
      if (erased.size >= RUNS_AT_ONCE || events >= EVENTS_AT_ONCE) break;
      if (erased.has(run.id) || !(await this.eraseOne(tx, run, facts))) continue;
      erased.add(run.id);
      events += run.headSeq;
    }
    if (erased.size > 0) {
      await oweScrub(tx, ...TABLES);
      tx.afterCommit(() => this.outbox.nudge());
    }
    return erased;
  }

  private async eraseOne(tx: Transaction, run: RunRow, facts: Facts): Promise<boolean> {
    const { head, tamperedAt } = await inspect(tx, run);
    const event = { type: RUN_ERASED, actor: tx.scope.actor, facts: { ...facts, tamperedAt } };
    const at = new Date(this.clock.now()).toISOString();
    const sealed = seal({ tenant: tx.tenant, stream: streamOf(run.id) }, head, event, at);
    const labels = Object.entries(JSON.parse(run.labels ?? '{}') as Record<string, string>);
    const [answer] = await tx.query<{ done: boolean }>('SELECT * FROM execution.erase_run($1, $2, $3, $4, $5)', [
      run.id,
      run.headSeq,
      JSON.stringify(sealed),
      labels.map((pair) => indexKey(...pair)),
      this.transport.carries(RUN_ERASED) ? outboxLine('runs', RUN_ERASED, sealed) : null,
    ]);
    return answer?.done ?? false;
  }
}
