import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { OUTPUT_VARIABLE } from '#contract/workflows';
import { Database, findChainFault, tracing, type EventRow, type Transaction } from '#platform';
import { interruptions } from '../../domain/advance.js';
import type { Input } from '../../domain/events.js';
import { begin, fold } from '../../domain/evolve.js';
import { Graph } from '../../domain/graph.js';
import type { RunState } from '../../domain/state.js';
import type { Position } from '../../infra/commit.js';
import { CRASHES, type Claim } from '../../infra/lease.js';
import { RunTrace } from '../../infra/monitoring/run-trace.js';
import { Plans } from '../../infra/plans.js';
import { streamOf } from '../../infra/run-ids.js';
import { findRun, readDueSignals, readEvents, sizeOf, toEvent, type RunRow } from '../../infra/run-rows.js';
import type { Delivery } from './run-driver.js';

export interface Loaded {
  graph: Graph;
  position: Position;
  deliveries: Delivery[];
}

const NO_PLAN = new Graph({ nodes: [], transitions: [] });
const aborted = (code: string, message: string, node?: string): Delivery => ({
  input: { type: 'RunAborted', data: { code, message, node } },
});

/** As much of a damaged run as can be trusted, enough to end it and tell its parent. Its children are left to finish. */
function salvaged(run: RunRow, intact: EventRow[]): RunState {
  const { workflow, version, revision, userId: actor, userCode: user } = run;
  const facts = { agent: run.agent ?? undefined, workflow, version, revision, planDigest: '' };
  const start: Input = { type: 'RunStarted', actor, facts, data: { user, input: {}, outputVariable: OUTPUT_VARIABLE } };
  const state = intact.length > 0 ? fold(intact.map(toEvent)) : begin(start);
  return { ...state, seq: run.headSeq, children: new Map(), steps: new Map() };
}

async function storedTrace(tx: Transaction, id: string): Promise<string | null | undefined> {
  const sql = 'SELECT trace FROM execution.runs WHERE tenant = $1 AND id = $2';
  return (await tx.query<{ trace: string | null }>(sql, [tx.tenant, id]))[0]?.trace;
}

/** Brings a claimed run back from its events. */
@Injectable()
export class RunLoader {
  // A run that loops over short waits would read its whole past at each turn. This is bounded, and forgets in seconds.
  private readonly recent = new LRUCache<string, Position>({
    maxSize: 16 * 1024 * 1024,
    sizeCalculation: ({ bytes }) => bytes + 4096,
    ttl: 5000,
    ttlAutopurge: true,
  });

  constructor(
    private readonly db: Database,
    private readonly plans: Plans,
  ) {}

  rested(position: Position): void {
    this.recent.set(position.id, position);
  }

  async load({ tenant, id, epoch, crashes }: Claim): Promise<Loaded> {
    const remembered = this.recent.get(id);
    this.recent.delete(id);
    const { run, rows, signals, trace } = await this.db.inTenant({ tenant }, async (tx) => {
      const run = await findRun(tx, id);
      if (!run) throw new Error('A claimed run is gone');
      const rows = remembered?.head.hash === run.headHash ? [] : await readEvents(tx, id, 0, run.headSeq);
      const trace = tracing.on ? await storedTrace(tx, id) : undefined;
      return { run, rows, trace, signals: await readDueSignals(tx, id) };
    });
    const head = { seq: run.headSeq, hash: run.headHash };
    const known = remembered?.head.hash === head.hash ? remembered : undefined;
    const bytes = known?.bytes ?? rows.reduce((sum, row) => sum + sizeOf(row), 0);
    const loaded = (graph: Graph, state: RunState, deliveries: Delivery[]): Loaded => ({
      graph,
      position: { tenant, id, epoch, head, state, bytes, trace: known?.trace ?? RunTrace.resume(trace, state, rows) },
      deliveries,
    });

    const fault = known ? undefined : findChainFault({ tenant, stream: streamOf(id) }, rows, head);
    if (fault) return loaded(NO_PLAN, salvaged(run, rows.slice(0, fault.seq - 1)), [aborted('tampered', fault.reason)]);
    const state = known?.state ?? fold(rows.map(toEvent));
    const plan = await this.plans.pinned(tenant, state.start.facts);
    if (plan?.digest !== state.start.facts.planDigest) {
      return loaded(NO_PLAN, state, [
        aborted('tampered', 'The plan that the run started with is changed or missing'),
        ...signals,
      ]);
    }
    if (crashes >= CRASHES.fatal) {
      const [step] = state.steps.values();
      const message = `${crashes} processes in a row died or gave up while they drove this run`;
      return loaded(plan.graph, state, [aborted('crash-loop', message, step?.node), ...signals]);
    }
    return loaded(plan.graph, state, [...interruptions(state).map((input) => ({ input })), ...signals]);
  }
}
