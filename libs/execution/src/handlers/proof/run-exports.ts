import { Injectable } from '@nestjs/common';
import { LIMITS, RunledgerError, type Caller, type InputOf, type Page } from '#kernel';
import { Database, Handles, isErased } from '#platform';
import {
  bareCheckpoint,
  EXPORT_FORMAT,
  EXPORT_VERSION,
  exportRun,
  exportRuns,
  type ByRunId,
  type ExportedRun,
  type ExportedTurn,
  type ExportItem,
  type RunExport,
} from '../../contract/index.js';
import { listRunRows } from '../../infra/run-list.js';
import { childrenOf, findChangedSource } from '../../proof/run-verdict.js';
import { RunReader } from '../runs/run-reader.js';
import { RunSelector } from '../runs/run-selector.js';
import { Checkpointer } from './checkpointer.js';
import { RunEvidence, type Anchor } from './run-evidence.js';

const MIB = 1024 * 1024;
const PAGE_CHARACTERS = 16 * MIB;
const TRIES = 5;

interface Made {
  file: RunExport;
  characters: number;
}

const untrusted = (run: string, reason: string): RunledgerError =>
  new RunledgerError('tampered', `The run ${run} cannot be trusted. ${reason}`);

@Injectable()
export class RunExports {
  constructor(
    private readonly db: Database,
    private readonly reader: RunReader,
    private readonly selector: RunSelector,
    private readonly evidence: RunEvidence,
    private readonly checkpointer: Checkpointer,
  ) {}

  @Handles(exportRun)
  async one(caller: Caller, { id }: ByRunId): Promise<RunExport> {
    const run = await this.reader.require(caller, id, exportRun.name);
    const { file } = await this.make(caller.tenant, run.id);
    await this.recordReads(caller, [file], exportRun.name, run.id);
    return file;
  }

  @Handles(exportRuns)
  async many(
    caller: Caller,
    { limit, after, ...selection }: InputOf<typeof exportRuns>,
    gone: AbortSignal,
  ): Promise<Page<ExportItem>> {
    const filter = await this.selector.filterOf(caller, selection);
    const rows = await this.db.inTenant(caller, (tx) => listRunRows(tx, { ...filter, limit, after }));
    const items: ExportItem[] = [];
    let size = 0;
    for (const { id: run } of rows.slice(0, limit)) {
      try {
        const { file, characters } = await this.make(caller.tenant, run);
        items.push({ run, export: file });
        size += characters;
      } catch (error) {
        // One run that cannot be exported must not keep the rest from an auditor.
        if (!(error instanceof RunledgerError) || error.code === 'unavailable') throw error;
        items.push({ run, problem: error.toProblem() });
      }
      if (size >= PAGE_CHARACTERS || gone.aborted) break;
    }
    const files = items.flatMap((item) => item.export ?? []);
    await this.recordReads(caller, files, exportRuns.name);
    return { items, next: items.length < rows.length ? (items.at(-1)?.run ?? null) : null };
  }

  /** Child runs and a chat's turns have the user of the run that names them. */
  private async recordReads(caller: Caller, files: RunExport[], through: string, recorded?: string): Promise<void> {
    const shown = files
      .flatMap(({ runs, turns }) => [...runs.map(({ id }) => id), ...turns.map(({ run }) => run)])
      .filter((id) => id !== recorded);
    if (shown.length > 0) await this.db.inTenant(caller, (tx) => this.reader.readable(tx, caller, shown, through));
  }

  private async make(tenant: string, id: string): Promise<Made> {
    for (let tries = 0; tries < TRIES; tries++) {
      if (tries > 0) await this.checkpointer.cover(tenant);
      const anchor = await this.evidence.anchor(tenant);
      // After a rotation, whoever pins the new key must be able to check a new export.
      if (!anchor || anchor.checkpoint.key !== anchor.keys.at(-1)?.key) continue;
      const made = await this.gather(tenant, id, anchor, tries > 0);
      if (made) return made;
    }
    throw new RunledgerError('unavailable', 'The run moves faster than checkpoints are made; try again shortly');
  }

  /** Gives nothing if it takes a newer checkpoint. With one made for this request, what came after it is left out. */
  private async gather(tenant: string, id: string, anchor: Anchor, fresh: boolean): Promise<Made | undefined> {
    const runs: ExportedRun[] = [];
    const plans = new Set<string>();
    const turns = new Map<string, ExportedTurn>();
    let characters = 0;
    const count = (part: unknown): void => {
      characters += JSON.stringify(part).length;
      if (characters <= LIMITS.exportLength) return;
      throw new RunledgerError(
        'too-large',
        `With its child runs, this export is over ${LIMITS.exportLength} characters`,
      );
    };

    const family = new Set([id]);
    for (const member of family) {
      const proved = await this.proved(tenant, member, anchor, fresh);
      if (!proved) return undefined;
      const { events } = proved;
      const [plan, shown] = [await this.evidence.planOf(tenant, events), await this.evidence.turnsOf(tenant, events)];
      const changed = findChangedSource(events, plan, shown);
      if (changed) throw untrusted(member, changed.reason);

      const run = { id: member, ...proved };
      count([run, plan !== undefined && !plans.has(plan) && plan]);
      runs.push(run);
      if (plan !== undefined) plans.add(plan);
      for (const [turn, texts] of shown) {
        if (turns.has(turn)) continue;
        const erasure = texts ? undefined : await this.proved(tenant, turn, anchor, fresh);
        if (!texts && !erasure) return undefined;
        turns.set(turn, { run: turn, texts, erasure });
        count(turns.get(turn));
      }
      for (const child of childrenOf(events)) family.add(child);
    }
    const file = {
      format: EXPORT_FORMAT,
      version: EXPORT_VERSION,
      run: id,
      runs,
      plans: [...plans],
      turns: [...turns.values()],
      checkpoint: bareCheckpoint(anchor.checkpoint),
      keys: anchor.keys,
    };
    return { file, characters };
  }

  private async proved(tenant: string, run: string, anchor: Anchor, fresh: boolean): Promise<ExportedTurn['erasure']> {
    const { rows, fault, covered } = await this.evidence.of(tenant, run, anchor);
    if (fault) throw untrusted(run, fault.reason);
    if (!covered || (covered.seq < rows.length && (!fresh || isErased(rows)))) return undefined;
    return { events: rows.slice(0, covered.seq), inclusion: covered.inclusion };
  }
}
