import { Injectable } from '@nestjs/common';
import { signingKeysOf, type SigningKey } from '#contract/identity';
import { distinct } from '#kernel';
import { Database, isErased, Questions, type EventRow, type Transaction } from '#platform';
import type { Divergence, ExportedRun, ExportedTurn, Leaf, PublishedCheckpoint } from '../../contract/index.js';
import { TurnTexts } from '../../infra/chats/turn-texts.js';
import { Plans } from '../../infra/plans.js';
import { damagedLog, hasMoved, leavesOfStream, newestCheckpoint, readProofs } from '../../infra/proof/log-rows.js';
import { readChain } from '../../infra/proof/run-chain.js';
import { streamOf } from '../../infra/run-ids.js';
import { readEvents } from '../../infra/run-rows.js';
import { inclusionSpans, isIncluded, leafHash } from '../../proof/merkle.js';
import { findLeafFault, startFactsOf, turnsOf } from '../../proof/run-verdict.js';
import { requireOwnSignature } from './checkpointer.js';

/** A tenant's newest checkpoint, whose signature has been checked. */
export interface Anchor {
  checkpoint: PublishedCheckpoint;
  keys: SigningKey[];
}

export interface Evidence {
  rows: EventRow[];
  fault?: Divergence;
  /** The newest of its events that the anchor covers. */
  covered?: { seq: number; inclusion: ExportedRun['inclusion'] };
}

/** The path of the last leaf. Each is proved, or an old one could be changed to suit a rewritten chain. */
async function provenPath(tx: Transaction, leaves: Leaf[], checkpoint: PublishedCheckpoint): Promise<string[]> {
  const spans = leaves.map(({ position }) => inclusionSpans(position, checkpoint.size));
  const paths = await readProofs(tx, spans);
  const stray = leaves.find((leaf, n) => !isIncluded(leafHash(leaf), leaf.position, paths[n] ?? [], checkpoint));
  if (stray) throw damagedLog(`leaf ${stray.position} does not lead to the root of checkpoint ${checkpoint.number}`);
  return paths.at(-1) ?? [];
}

/** Gathers what a run is judged by. Access is for the caller to check. */
@Injectable()
export class RunEvidence {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
    private readonly plans: Plans,
    private readonly texts: TurnTexts,
  ) {}

  async anchor(tenant: string): Promise<Anchor | undefined> {
    const checkpoint = await this.db.inTenant({ tenant }, newestCheckpoint);
    if (!checkpoint) return undefined;
    const keys = await this.questions.ask(signingKeysOf, { tenant });
    requireOwnSignature(checkpoint, keys);
    return { checkpoint, keys };
  }

  /** A run's events, checked against its head and against every leaf that the log has for it. */
  of(tenant: string, id: string, anchor: Anchor | undefined): Promise<Evidence> {
    const stream = streamOf(id);
    return this.db.inTenant({ tenant }, async (tx) => {
      const chain = await readChain(tx, id);
      if (!chain) return { rows: [], fault: { seq: 1, node: null, reason: 'The run is gone' } };
      if (chain.fault) return chain;
      const { rows } = chain;
      // In this order: a head leaves the queue only in the commit that makes it a leaf.
      const due = await hasMoved(tx, stream);
      const all = await leavesOfStream(tx, stream);
      const leaves = all.filter(({ position }) => position < (anchor?.checkpoint.size ?? 0));
      const fault = findLeafFault(rows, leaves);
      if (fault) return { rows, fault };
      const logged = all.at(-1)?.seq ?? 0;
      if (!due && logged < rows.length) {
        const reason = `Its events from ${logged + 1} on are not in the log, nor due for it`;
        return { rows, fault: { seq: logged + 1, node: null, reason } };
      }
      const last = leaves.at(-1);
      if (!anchor || !last) return { rows };
      const path = await provenPath(tx, leaves, anchor.checkpoint);
      return { rows, covered: { seq: last.seq, inclusion: { position: last.position, path } } };
    });
  }

  /** As the database holds it now. An erased run cannot be replayed, and needs none. */
  async planOf(tenant: string, rows: readonly EventRow[]): Promise<string | undefined> {
    return isErased(rows) ? undefined : (await this.plans.pinnedRow(tenant, startFactsOf(rows)))?.plan;
  }

  /** The texts of the turns that it was shown, as `judgeRun` takes them. */
  async turnsOf(tenant: string, rows: readonly EventRow[]): Promise<Map<string, ExportedTurn['texts']>> {
    const turns = new Map<string, ExportedTurn['texts']>();
    for (const run of distinct(turnsOf(rows).map((turn) => turn.run))) {
      await this.db.inTenant({ tenant }, async (tx) => {
        const [first] = await readEvents(tx, run, 0, 1);
        const text = await this.texts.of(tx, run);
        if (text.is === 'completed' && first?.salt) {
          turns.set(run, { input: text.input, output: text.output, salt: first.salt });
        } else {
          const chain = await readChain(tx, run);
          if (chain && !chain.fault && isErased(chain.rows)) turns.set(run, null);
        }
      });
    }
    return turns;
  }
}
