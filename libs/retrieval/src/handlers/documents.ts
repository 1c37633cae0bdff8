import { Injectable } from '@nestjs/common';
import { ArrayOverlap, MoreThan } from 'typeorm';
import {
  actsAs,
  LIMITS,
  notFound,
  requireMatch,
  RunledgerError,
  toPage,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
} from '#kernel';
import { Database, Handles, Ledger } from '#platform';
import {
  deleteDocument,
  DocumentDeleted,
  DocumentStored,
  getDocument,
  listDocuments,
  putDocument,
  type DocumentSummary,
  type DocumentView,
  type Readers,
} from '../contract/index.js';
import { audienceOf, keysOf, mayOpen } from '../domain/readers.js';
import {
  digestOfBody,
  findDocument,
  LOST_BODY,
  findWithText,
  removeDocument,
  storeBody,
  storeDocument,
} from '../infra/document-store.js';
import { Documents, type DocumentRow } from '../infra/entities.js';
import { analyse, IndexWriter } from '../infra/index-writer.js';
import { ReaderNames } from '../infra/reader-names.js';
import { holdDataSource } from '../infra/references.js';

function summary(row: DocumentRow, readers: Readers): DocumentSummary {
  const { code, title, url, type, tags, fields, dataSource, version, updatedAt } = row;
  return { code, title, url, type, tags, fields, dataSource, readers, version, updatedAt: updatedAt.toISOString() };
}

function requireFit(text: string): void {
  if (text.length <= LIMITS.documentLength) return;
  const message = `text: has ${text.length} characters, and a document may have ${LIMITS.documentLength}; split it`;
  throw new RunledgerError('too-large', message);
}

@Injectable()
export class DocumentHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly names: ReaderNames,
  ) {}

  @Handles(putDocument)
  async put(caller: Caller, input: InputOf<typeof putDocument>): Promise<DocumentView> {
    const { code, title, text, url = null, type = null, tags, fields = {}, dataSource = null } = input;
    requireFit(text);
    const readers = await this.names.withIds(caller.tenant, input.readers);
    const body = digestOfBody(JSON.stringify(text));
    const document = { code, title, url, type, tags, fields, dataSource, readers, body };
    const analysis = await analyse(title, text);

    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, `document/${code}`);
      const before = await findDocument(tx, code);
      // Before If-Match, whose refusal tells the version.
      if (before && !mayOpen(caller.user, before.audience))
        throw new RunledgerError('not-found', `There is no document "${code}" that you may replace; use another code`);
      requireMatch(input.ifMatch, before?.version);
      if (dataSource !== null) await holdDataSource(tx, dataSource);
      const appended = await stream.append(DocumentStored, document, { document: code });

      const index = new IndexWriter(tx);
      const indexed = before?.body === body && before.title === title && (await index.isCurrent(before.entry));
      if (before && !indexed) await index.remove(before.entry);
      const entry = indexed ? before.entry : await index.add(code, analysis);
      const row = { ...document, ...appended, tenant: tx.tenant, audience: audienceOf(readers), entry };
      await storeDocument(tx, row);
      if (before?.body !== body) await storeBody(tx, code, body, text);
      await index.finish();
      return { ...summary(row, input.readers), text };
    });
  }

  @Handles(deleteDocument)
  delete(caller: Caller, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, `document/${code}`);
      const row = await findDocument(tx, code);
      if (!row || !mayOpen(caller.user, row.audience)) throw notFound('document', code);
      requireMatch(ifMatch, row.version);
      await stream.append(DocumentDeleted, { code }, { document: code });
      await removeDocument(tx, code);
      const index = new IndexWriter(tx);
      await index.remove(row.entry);
      await index.finish();
      return { deleted: true };
    });
  }

  @Handles(getDocument)
  async get(caller: Caller, { code }: ByCode): Promise<DocumentView> {
    const found = await this.db.inTenant(caller, (tx) => findWithText(tx, code));
    if (!found || !mayOpen(caller.user, found[0].audience)) throw notFound('document', code);
    const [row, text] = found;
    if (row.body === LOST_BODY)
      throw new RunledgerError('tampered', `The text of the document "${code}" was lost or changed; put it again`);
    const show = await this.names.withCodes(caller.tenant, [row]);
    return { ...summary(row, show(row.readers)), text };
  }

  @Handles(listDocuments)
  async list(caller: Caller, input: InputOf<typeof listDocuments>): Promise<Page<DocumentSummary>> {
    const { limit, after = '', dataSource } = input;
    const where = {
      tenant: caller.tenant,
      code: MoreThan(after),
      ...(dataSource !== undefined && { dataSource }),
      ...(!actsAs(caller.user, 'admin') && { audience: ArrayOverlap(keysOf(caller.user)) }),
    };
    const rows = await this.db.inTenant(caller, (tx) =>
      tx.table(Documents).find({ where, order: { code: 'ASC' }, take: limit + 1 }),
    );
    const show = await this.names.withCodes(caller.tenant, rows);
    return toPage(
      rows,
      limit,
      (row) => row.code,
      (row) => summary(row, show(row.readers)),
    );
  }
}
