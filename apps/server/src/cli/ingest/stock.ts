import { hash } from 'node:crypto';
import type { DocumentMetadata, DocumentSummary } from '#contract/retrieval';
import { LIMITS } from '#kernel';
import type { ApiClient } from '../api-client.js';
import { itemsOf } from '../pages.js';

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
  for await (const item of itemsOf<DocumentSummary>(api, '/v1/documents', { collection, limit: LIMITS.pageSize })) {
    const { code, origin, version } = item;
    if (origin?.kind !== 'file' || (only !== undefined && origin.path !== only)) continue;
    stock.set(code, { path: origin.path, digest: origin.digest, version, settings: settingsOf(item) });
  }
  return stock;
}
