import { Injectable } from '@nestjs/common';
import { stringify } from 'safe-stable-stringify';
import { LIMITS, RunledgerError, type Scope } from '#kernel';
import { Database, Ledger, Standings, type Transaction } from '#platform';
import { DocumentDeleted, DocumentStored, type DocumentFields } from '../contract/index.js';
import { audienceOf } from '../domain/readers.js';
import {
  digestOfBody,
  documentStream,
  findDocument,
  removeDocument,
  storeBody,
  storeDocument,
} from '../infra/document-store.js';
import type { DocumentRow } from '../infra/entities.js';
import { analyse, IndexWriter } from '../infra/index-writer.js';
import { holdDataSource } from '../infra/references.js';
import { Embedder } from './embedder.js';

/** Runs in the write's transaction, with the document locked. It throws to refuse the write. */
export type Check = (before: DocumentRow | null, tx: Transaction) => void | Promise<void>;

export interface Write {
  /** Its readers name users by id. */
  fields: DocumentFields;
  text: string;
  check: Check;
  /** Makes no new version where nothing differs. */
  onlyChanges?: boolean;
}

export interface Written {
  row: DocumentRow;
  outcome: 'added' | 'changed' | 'unchanged';
}

function requireFit(text: string): void {
  if (text.length <= LIMITS.documentLength) return;
  const message = `text: has ${text.length} characters, and a document may have ${LIMITS.documentLength}; split it`;
  throw new RunledgerError('too-large', message);
}

function holdsAll(row: DocumentRow, document: DocumentFields & { body: string }): boolean {
  return Object.entries(document).every(([name, value]) => stringify(value) === stringify(Reflect.get(row, name)));
}

/** Every change to a document: its event, row, text and lexical index commit together. */
@Injectable()
export class DocumentWriter {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly embedder: Embedder,
    private readonly standings: Standings,
  ) {}

  async put(scope: Scope, { fields, text, check, onlyChanges }: Write): Promise<Written> {
    requireFit(text);
    const { code, title, dataSource } = fields;
    const body = digestOfBody(JSON.stringify(text));
    const document = { ...fields, body };
    const analysis = await analyse(title, text);
    const noRoom = await this.standings.storageRefusal(scope.tenant);

    return this.db.inTenant(scope, async (tx) => {
      const stream = await this.ledger.open(tx, documentStream(code));
      const before = await findDocument(tx, code);
      await check(before, tx);
      const index = new IndexWriter(tx);
      const indexed = before?.body === body && before.title === title && (await index.isCurrent(before.entry));
      if (onlyChanges && indexed && holdsAll(before, document)) return { row: before, outcome: 'unchanged' };
      // Taking a document from its readers must work whatever is stored.
      if (noRoom && before?.body !== body) throw noRoom;
      if (dataSource !== null) await holdDataSource(tx, dataSource);
      const appended = await stream.append(DocumentStored, document, { document: code });

      const entry = indexed ? before.entry : await index.add(code, analysis, before?.entry);
      const row = { ...document, ...appended, tenant: tx.tenant, audience: audienceOf(fields.readers), entry };
      await storeDocument(tx, row);
      if (before?.body !== body) await storeBody(tx, code, body, text);
      await index.finish();
      if (!indexed) tx.afterCommit(() => this.embedder.wake());
      return { row, outcome: before ? 'changed' : 'added' };
    });
  }

  /** Says whether there was such a document. */
  remove(scope: Scope, code: string, check: Check): Promise<boolean> {
    return this.db.inTenant(scope, async (tx) => {
      const stream = await this.ledger.open(tx, documentStream(code));
      const row = await findDocument(tx, code);
      await check(row, tx);
      if (!row) return false;
      await stream.append(DocumentDeleted, { code }, { document: code });
      await removeDocument(tx, code);
      const index = new IndexWriter(tx);
      await index.remove(row.entry);
      await index.finish();
      return true;
    });
  }

  /** Waits, for a few seconds at most, until these documents are found by their meaning too. */
  searchable(tenant: string, written: readonly Written[]): Promise<void> {
    return this.embedder.caughtUp(
      tenant,
      written.flatMap(({ row, outcome }) => (outcome === 'unchanged' ? [] : row.entry)),
    );
  }
}
