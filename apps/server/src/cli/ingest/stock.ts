import { hash } from 'node:crypto';
import type { DocumentMetadata, DocumentSummary } from '#contract/retrieval';
import { LIMITS, type Page } from '#kernel';
import type { ApiClient } from '../api-client.js';

export interface Stored {
  path: string;
  digest: string;
  version: number;
  settings: string;
}

/** Of what can change while a file does not. It is a hash because one is held for each document. */
export function settingsOf({ readers, type, tags, dataSource }: DocumentMetadata): string {
  const who = readers === 'everyone' ? readers : [readers.roles, readers.users].map((names = []) => names.toSorted());
  return hash('sha256', JSON.stringify([who, type, tags, dataSource]), 'base64');
}

/** What the server has of a collection, or of its one file, by code. */
export async function stockOf(api: ApiClient, collection: string, only?: string): Promise<Map<string, Stored>> {
  const stock = new Map<string, Stored>();
  const query = new URLSearchParams({ collection, limit: String(LIMITS.pageSize) });
  for (;;) {
    const { items, next } = await api.call<Page<DocumentSummary>>('GET', `/v1/documents?${query.toString()}`);
    for (const item of items) {
      const { code, origin, version } = item;
      if (origin?.kind !== 'file' || (only !== undefined && origin.path !== only)) continue;
      stock.set(code, { path: origin.path, digest: origin.digest, version, settings: settingsOf(item) });
    }
    if (next === null) return stock;
    query.set('after', next);
  }
}
