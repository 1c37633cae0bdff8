import { createHash } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { BackgroundLoop, Database, Log, Settings, type Transaction } from '#platform';
import type { Tokens } from './dialect.js';

const SETTLE_MS = 60_000;

export interface Picture extends Tokens {
  id: string;
  run: string;
  mediaType: string;
  model: string;
}
export type StoredPicture = Picture & { bytes: number; sha256: string };

export async function findPicture(tx: Transaction, id: string): Promise<StoredPicture | undefined> {
  const [row] = await tx.query<StoredPicture>(
    `SELECT id, run, media_type AS "mediaType", length(content) AS bytes, sha256, model,
       input_tokens AS "inputTokens", output_tokens AS "outputTokens"
     FROM execution.images WHERE tenant = $1 AND id = $2`,
    [tx.tenant, id],
  );
  return row;
}

export async function contentOf(tx: Transaction, id: string): Promise<Buffer | undefined> {
  const sql = 'SELECT content FROM execution.images WHERE tenant = $1 AND id = $2';
  return (await tx.query<{ content: Buffer }>(sql, [tx.tenant, id]))[0]?.content;
}

export const digestOf = (content: Buffer): string => createHash('sha256').update(content).digest('hex');

/** Pictures, beside the ledger. One that no event names by the end of its run is removed. */
@Injectable()
export class ImageStore implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly settling: BackgroundLoop;

  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    log: Log,
  ) {
    this.settling = new BackgroundLoop('Removing unused pictures', SETTLE_MS, log, async () => {
      await db.call('execution.settle_images');
      return false;
    });
  }

  onApplicationBootstrap(): void {
    if (this.settings.hasRole('worker')) this.settling.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.settling.stop();
  }

  find(tenant: string, id: string): Promise<StoredPicture | undefined> {
    return this.db.inTenant({ tenant }, (tx) => findPicture(tx, id));
  }

  /** The first under an id stays, so a worker that has lost the run cannot change what an event names. */
  put(tenant: string, picture: Picture, content: Buffer): Promise<StoredPicture> {
    const { id, run, mediaType, model, inputTokens, outputTokens } = picture;
    const row = [tenant, id, run, mediaType, digestOf(content), model, inputTokens, outputTokens, content];
    return this.db.inTenant({ tenant }, async (tx) => {
      await tx.query(
        `INSERT INTO execution.images (tenant, id, run, media_type, sha256, model, input_tokens, output_tokens, content)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
        row,
      );
      const stored = await findPicture(tx, id);
      if (!stored) throw new Error(`The picture ${id} was not stored`);
      return stored;
    });
  }
}
