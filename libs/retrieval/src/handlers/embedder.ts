import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { distinct } from '#kernel';
import { BackgroundLoop, Database, Hints, Log, Settings } from '#platform';
import { EmbeddingModel, type KnownModel } from '../infra/embeddings/embedding-model.js';
import { EmbeddingError } from '../infra/embeddings/embedding-server.js';
import { anyUntried, postpone, storeVectors, unembeddedPassages } from '../infra/embeddings/vector-store.js';

const HINT = 'embed';
const POLL_MS = 2000;
const DOCUMENTS_AT_ONCE = 32;
const PASSAGES_AT_ONCE = 64;
const REQUEST_MS = 120_000;
const LONGEST_PAUSE_MS = 30_000;
const REFUSED_PAUSE_SECONDS = 3600;
const WRITE_WAITS_MS = 5000;

/**
 * Embeds, on indexers, whatever the present model has not: new documents, and all after a change of model.
 * A claim only spares double work. Two indexers that do the same store the same.
 */
@Injectable()
export class Embedder implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: BackgroundLoop;
  private readonly stopping = new AbortController();
  private failures = 0;
  private pausedUntil = 0;
  /** Writes do not wait while the last wait was in vain: the server is down, or the indexers are behind. */
  private behindUntil = 0;

  constructor(
    private readonly db: Database,
    private readonly model: EmbeddingModel,
    private readonly settings: Settings,
    private readonly hints: Hints,
    private readonly log: Log,
  ) {
    this.loop = new BackgroundLoop('Embedding', POLL_MS, log, () => this.pass());
  }

  onApplicationBootstrap(): void {
    if (!this.model.name || !this.settings.hasRole('indexer')) return;
    this.hints.on(HINT, this.loop.nudge);
    this.loop.start();
  }

  beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    return this.loop.stop();
  }

  wake(): void {
    if (!this.model.name) return;
    this.loop.nudge();
    this.hints.send(HINT);
  }

  /** Waits, for a few seconds at most, until the entries have been embedded or tried. */
  async caughtUp(tenant: string, entries: readonly string[]): Promise<void> {
    const began = performance.now();
    if (!this.model.name || entries.length === 0 || began < this.behindUntil) return;
    for (let waited = 0; waited < WRITE_WAITS_MS; waited = performance.now() - began) {
      await delay(5 + waited / 4);
      // The write has committed, so nothing here may fail it.
      if (!(await this.db.inTenant({ tenant }, (tx) => anyUntried(tx, entries)).catch(() => false))) return;
    }
    this.behindUntil = performance.now() + LONGEST_PAUSE_MS;
  }

  private async pass(): Promise<boolean> {
    if (performance.now() < this.pausedUntil) return false;
    const call = new AbortController();
    const abort = (): void => call.abort();
    const timer = setTimeout(abort, REQUEST_MS);
    this.stopping.signal.addEventListener('abort', abort);
    try {
      const more = await this.embedSome(await this.model.describe(call.signal), call.signal);
      if (more && this.failures > 0) this.log.info('The embedding server works again');
      if (more) this.failures = 0;
      return more;
    } catch (error) {
      if (!(error instanceof EmbeddingError)) throw error;
      if (this.failures === 0 && !this.stopping.signal.aborted)
        this.log.warn(`${error.message}; new documents are found by their words until it works`, {
          cause: error.detail,
        });
      this.pausedUntil = performance.now() + Math.min(500 * 2 ** this.failures++, LONGEST_PAUSE_MS);
      return false;
    } finally {
      clearTimeout(timer);
      this.stopping.signal.removeEventListener('abort', abort);
    }
  }

  private async embedSome(model: KnownModel, signal: AbortSignal): Promise<boolean> {
    const claimed = await this.db.call<{ tenant: string; id: string }>('retrieval.claim_unembedded', [
      model.id,
      DOCUMENTS_AT_ONCE,
      this.settings.env.RUNLEDGER_LEASE_SECONDS,
    ]);
    // No request mixes tenants.
    for (const tenant of distinct(claimed.map((entry) => entry.tenant))) {
      const entries = claimed.filter((entry) => entry.tenant === tenant).map(({ id }) => id);
      await this.embedEntries(tenant, entries, model, signal);
    }
    return claimed.length > 0;
  }

  private async embedEntries(tenant: string, entries: string[], model: KnownModel, signal: AbortSignal): Promise<void> {
    const passages = await this.db.inTenant({ tenant }, (tx) =>
      unembeddedPassages(tx, model.id, entries, PASSAGES_AT_ONCE),
    );
    const texts = passages.map(({ text }) => text);
    const results = await this.model.embed(model, texts, signal).catch(async (error: unknown) => {
      if (error instanceof EmbeddingError && !this.stopping.signal.aborted)
        for (const entry of entries)
          await this.db.inTenant({ tenant }, (tx) => postpone(tx, entry, error.message, LONGEST_PAUSE_MS / 1000));
      throw error;
    });
    const refused = new Map<string, EmbeddingError>();
    const vectors = passages.flatMap((passage, index) => {
      const result = results[index] ?? [];
      if (!(result instanceof EmbeddingError)) return { ...passage, vector: result };
      refused.set(passage.entry, result);
      return [];
    });
    await this.db.inTenant({ tenant }, async (tx) => {
      await storeVectors(tx, model.id, entries, vectors, new Set(refused.keys()));
      for (const [entry, { message }] of refused)
        await postpone(tx, entry, `${message} to one of a document's passages`, REFUSED_PAUSE_SECONDS);
    });
  }
}
