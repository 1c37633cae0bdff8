import { Injectable } from '@nestjs/common';
import { distinct, notFound, type Caller } from '#kernel';
import { Database, isErased, type ChainFault } from '#platform';
import type { Allowance } from '../../domain/rewind/allowance.js';
import { requestView, type ToldStep } from '../../domain/rewind/step-detail.js';
import { stepsOf, type Recorded, type StepRecord } from '../../domain/rewind/steps.js';
import { ChatHistory } from '../../infra/chats/chat-history.js';
import { Plans } from '../../infra/plans.js';
import { readChain } from '../../infra/proof/run-chain.js';
import { sizeOf, toEvent, type RunRow } from '../../infra/run-rows.js';
import { RunReader } from '../runs/run-reader.js';

export interface RunRecord {
  run: RunRow;
  erased: boolean;
  fault?: ChainFault;
  /** Those before the fault, if there is one. */
  events: (Recorded & { size: number })[];
  steps: StepRecord[];
}

/** Reads a run for rewinding. Access is for the caller to check. */
@Injectable()
export class RunRecords {
  constructor(
    private readonly db: Database,
    private readonly plans: Plans,
    private readonly history: ChatHistory,
    private readonly reader: RunReader,
  ) {}

  /** The whole chain is checked even for an early event: only its end says whether payloads may be missing. */
  async read(tenant: string, id: string, upTo = Infinity): Promise<RunRecord> {
    const chain = await this.db.inTenant({ tenant }, (tx) => readChain(tx, id));
    if (!chain) throw notFound('run', id);
    const { run, rows, fault } = chain;
    const events = rows
      .filter(({ seq }) => seq <= upTo && seq < (fault?.seq ?? Infinity))
      .map((row) => ({ seq: row.seq, at: row.at, hash: row.hash, event: toEvent(row), size: sizeOf(row) }));
    const start = events[0]?.event;
    const pin = start?.type === 'RunStarted' ? start.facts : undefined;
    const plan = pin && (await this.plans.pinned(tenant, pin));
    const graph = plan?.digest === pin?.planDigest ? plan?.graph : undefined;
    return { run, erased: isErased(rows), fault, events, steps: stepsOf(events, graph) };
  }

  /** Puts a chat's earlier turns into a step's requests, and gives the runs from which they come. */
  async addHistory(tenant: string, { histories }: ToldStep, allowance: Allowance): Promise<string[]> {
    for (const [call, stored] of histories) {
      const { request, missing } = await this.history.expand(tenant, stored);
      allowance.spend(request.messages.reduce((sum, { content }) => sum + content.length, 0));
      call.request = { ...requestView(request), missingTurns: missing.length > 0 ? missing : undefined };
    }
    return [...histories.values()].flatMap(({ history }) => history.map(({ run }) => run));
  }

  /** For runs that are shown within another of the same user's. */
  async recordLook(caller: Caller, runs: string[], through: string): Promise<void> {
    if (runs.length > 0)
      await this.db.inTenant(caller, (tx) => this.reader.readable(tx, caller, distinct(runs), through));
  }
}
