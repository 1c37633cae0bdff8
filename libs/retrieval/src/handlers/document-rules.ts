import { requireMatch, RunledgerError, type Caller } from '#kernel';
import type { DocumentFields, DocumentMetadata, DocumentSummary, Readers } from '../contract/index.js';
import { mayOpen } from '../domain/readers.js';
import type { DocumentRow } from '../infra/entities.js';

// What holds for a document whichever way it is put.

export function summary(row: DocumentRow, readers: Readers): DocumentSummary {
  const { code, title, url, type, tags, fields, dataSource, origin, version } = row;
  const updatedAt = row.updatedAt.toISOString();
  return { code, title, url, type, tags, fields, dataSource, readers, origin, version, updatedAt };
}

export function filled(metadata: DocumentMetadata): Omit<DocumentFields, 'code' | 'title' | 'readers' | 'origin'> {
  const { url = null, type = null, tags, fields = {}, dataSource = null } = metadata;
  return { url, type, tags, fields, dataSource };
}

export function requireReplaceable(caller: Caller, before: DocumentRow | null, ifMatch?: string): void {
  // Before If-Match, whose refusal tells the version.
  if (before && !mayOpen(caller.user, before.audience)) {
    const message = `There is no document "${before.code}" that you may replace; use another code`;
    throw new RunledgerError('not-found', message);
  }
  requireMatch(ifMatch, before?.version);
}
