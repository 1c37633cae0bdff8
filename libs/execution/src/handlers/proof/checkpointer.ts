import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { NIL } from 'uuid';
import { signCheckpoint, signingKeysOf, type Checkpoint, type SigningKey } from '#contract/identity';
import { BackgroundLoop, Batcher, Clock, Database, Ledger, Log, Questions, Settings } from '#platform';
import {
  CHECKPOINT_STREAM,
  CheckpointSigned,
  type PublishedCheckpoint,
  type StreamHead,
} from '../../contract/index.js';
import {
  clearMovedHeads,
  damagedLog,
  newestCheckpoint,
  readLeaves,
  readMovedHeads,
  readProofs,
  readSubtrees,
  storeLeaves,
} from '../../infra/proof/log-rows.js';
import { consistencySpans, Frontier, leafHash, subtreesOf } from '../../proof/merkle.js';
import { hasValidSignature } from '../../proof/signatures.js';

const INTERVAL_MS = 60_000;
/** More moved heads make several checkpoints, so that each transaction is short. */
const LEAVES_AT_ONCE = 5000;

export function requireOwnSignature(checkpoint: Checkpoint, keys: readonly SigningKey[]): void {
  if (!keys.some(({ key }) => key === checkpoint.key) || !hasValidSignature(checkpoint))
    throw damagedLog(`checkpoint ${checkpoint.number} does not bear the tenant's signature`);
}

interface Basis {
  last: PublishedCheckpoint | undefined;
  tree: Frontier;
  heads: StreamHead[];
}

/** Adds the heads that have moved to their tenant's log, and signs it. Any number of processes may do so at once. */
@Injectable()
export class Checkpointer implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: BackgroundLoop;
  private readonly callers = new Map<string, Batcher<null, PublishedCheckpoint>>();
  private starting: NodeJS.Timeout | undefined;
  private lastTenant: string = NIL;

  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly clock: Clock,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    this.loop = new BackgroundLoop('Checkpointing', INTERVAL_MS, log, () => this.visitNextTenant());
  }

  onApplicationBootstrap(): void {
    if (this.settings.hasRole('worker')) this.starting = setTimeout(() => this.loop.start(), INTERVAL_MS);
  }

  beforeApplicationShutdown(): Promise<void> {
    clearTimeout(this.starting);
    return this.loop.stop();
  }

  /** A checkpoint that covers all that was committed before the call. Those who ask at once share the work. */
  cover(tenant: string): Promise<PublishedCheckpoint> {
    let callers = this.callers.get(tenant);
    if (!callers) {
      callers = new Batcher<null, PublishedCheckpoint>(
        async (waiting) => new Array<PublishedCheckpoint>(waiting.length).fill(await this.takeInAll(tenant)),
        { onIdle: () => this.callers.delete(tenant) },
      );
      this.callers.set(tenant, callers);
    }
    return callers.add(null);
  }

  private async visitNextTenant(): Promise<boolean> {
    const [next] = await this.db.call<{ id: string }>('execution.next_moved_tenant', [this.lastTenant]);
    this.lastTenant = next?.id ?? NIL;
    if (!next) return false;
    const tenant = next.id;
    try {
      // Every worker comes by, and one checkpoint is enough.
      const last = await this.db.inTenant({ tenant }, newestCheckpoint);
      if (!last || Math.abs(this.clock.now() - Date.parse(last.at)) >= INTERVAL_MS / 2) await this.cover(tenant);
    } catch (error) {
      this.log.error(`No checkpoint was made for the tenant ${tenant}`, error);
    }
    return true;
  }

  private async takeInAll(tenant: string): Promise<PublishedCheckpoint> {
    // The first key is an event too, which the first checkpoint should cover.
    await this.questions.ask(signingKeysOf, { tenant });
    for (let after = ''; ;) {
      const basis = await this.readBasis(tenant, after);
      const { last, heads } = basis;
      if (last) requireOwnSignature(last, await this.questions.ask(signingKeysOf, { tenant }));
      if (heads.length === 0 && !last) throw damagedLog('it is gone');
      const made = heads.length === 0 ? last : await this.extend(tenant, basis);
      if (made && heads.length < LEAVES_AT_ONCE) return made;
      if (made) after = heads.at(-1)?.stream ?? after;
    }
  }

  private readBasis(tenant: string, after: string): Promise<Basis> {
    return this.db.inTenant({ tenant }, async (tx) => {
      const { head } = await this.ledger.open(tx, CHECKPOINT_STREAM);
      const last = await newestCheckpoint(tx);
      const { number = 0, size = 0 } = last ?? {};
      if (number !== head.seq || (await readLeaves(tx, size - 1, 1)).length > 0)
        throw damagedLog('its newest checkpoint is missing');
      const edge = subtreesOf([0, size]);
      const tree = new Frontier(size, edge.map(await readSubtrees(tx, edge)));
      if (last && tree.root !== last.root) throw damagedLog(`it no longer gives the root of checkpoint ${number}`);
      return { last, tree, heads: await readMovedHeads(tx, after, LEAVES_AT_ONCE) };
    });
  }

  /** Gives nothing if another process was first. What was signed then never leaves this one. */
  private async extend(tenant: string, { last, tree, heads }: Basis): Promise<PublishedCheckpoint | undefined> {
    const leaves = heads.map((head) => ({ ...head, position: tree.size, nodes: tree.append(leafHash(head)).join('') }));
    const { size, root } = tree;
    const number = (last?.number ?? 0) + 1;
    const at = new Date(this.clock.now()).toISOString();
    const checkpoint = await this.questions.ask(signCheckpoint, { tenant, number, size, root, at });
    return this.db.inTenant({ tenant }, async (tx) => {
      const stream = await this.ledger.open(tx, CHECKPOINT_STREAM);
      if (stream.head.seq !== number - 1) return undefined;
      await storeLeaves(tx, leaves);
      const [consistency = []] = last ? await readProofs(tx, [consistencySpans(last.size, size)]) : [];
      const published = { ...checkpoint, consistency };
      await stream.append(CheckpointSigned, published, { size, root });
      // Last, since an append to one of these streams waits from here to the commit.
      await clearMovedHeads(tx, heads);
      return published;
    });
  }
}
