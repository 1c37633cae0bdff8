import { Injectable } from '@nestjs/common';
import { ArrayOverlap, In, MoreThan, Raw } from 'typeorm';
import {
  actsAs,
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
import { Answers, Database, Handles } from '#platform';
import {
  deleteDocument,
  getDocument,
  listDocuments,
  putDocument,
  putDocumentMetadata,
  readableDocuments,
  type DocumentsOfUser,
  type DocumentSummary,
  type Passage,
  type DocumentView,
} from '../contract/index.js';
import { keysOf, mayOpen } from '../domain/readers.js';
import { findWithText, LOST_BODY } from '../infra/document-store.js';
import { Documents, type DocumentRow } from '../infra/entities.js';
import { ReaderNames } from '../infra/reader-names.js';
import { filled, requireReplaceable, summary } from './document-rules.js';
import { DocumentWriter } from './document-writer.js';

/** The column is JSON as text, in which these quotes can stand nowhere but around this field. */
const inCollection = (collection: string) =>
  Raw((origin) => `strpos(${origin}, :field) > 0`, { field: `"collection":${JSON.stringify(collection)}` });

/** The column is a JSON string, so the text is escaped alike and the outer quotes are left out. */
const holding = (text: string) =>
  Raw((title) => `strpos(lower(substr(${title}, 2, length(${title}) - 2)), lower(:text)) > 0`, {
    text: JSON.stringify(text).slice(1, -1),
  });

/** A collection is by default a folder's full path on someone's machine, which only those who load files need. */
function shownTo({ user }: Caller, row: DocumentRow): DocumentRow {
  if (row.origin?.kind !== 'file' || actsAs(user, 'builder')) return row;
  return { ...row, origin: { ...row.origin, collection: null } };
}

@Injectable()
export class DocumentHandlers {
  constructor(
    private readonly db: Database,
    private readonly writer: DocumentWriter,
    private readonly names: ReaderNames,
  ) {}

  @Handles(putDocument)
  async put(caller: Caller, input: InputOf<typeof putDocument>): Promise<DocumentView> {
    const { code, title, text } = input;
    const readers = await this.names.withIds(caller.tenant, input.readers);
    const written = await this.writer.put(caller, {
      fields: { code, title, ...filled(input), readers, origin: null },
      text,
      check: (before) => requireReplaceable(caller, before, input.ifMatch),
    });
    await this.writer.searchable(caller.tenant, [written]);
    return { ...summary(written.row, input.readers), text };
  }

  @Handles(putDocumentMetadata)
  async putMetadata(caller: Caller, input: InputOf<typeof putDocumentMetadata>): Promise<DocumentSummary> {
    const { code } = input;
    const readers = await this.names.withIds(caller.tenant, input.readers);
    const [{ title, origin, version }, text] = await this.open(caller, code);
    if (origin?.kind === 'crawl')
      throw new RunledgerError('conflict', `The document "${code}" is a crawled page; change its data source instead`);
    const written = await this.writer.put(caller, {
      fields: { code, title: input.title ?? title, ...filled(input), readers, origin },
      text,
      onlyChanges: true,
      check: (before) => {
        requireReplaceable(caller, before, input.ifMatch);
        // Else the text that was read above would take the place of a newer one.
        if (before?.version !== version)
          throw new RunledgerError('conflict', `The document "${code}" changed meanwhile; try again`);
      },
    });
    await this.writer.searchable(caller.tenant, [written]);
    return summary(written.row, input.readers);
  }

  @Handles(deleteDocument)
  async delete(caller: Caller, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    const deleted = await this.writer.remove(caller, code, (row) => {
      if (!row || !mayOpen(caller.user, row.audience)) throw notFound('document', code);
      requireMatch(ifMatch, row.version);
    });
    return { deleted };
  }

  @Handles(getDocument)
  async get(caller: Caller, { code }: ByCode): Promise<DocumentView> {
    const [row, text] = await this.open(caller, code);
    const show = await this.names.withCodes(caller.tenant, [row]);
    return { ...summary(shownTo(caller, row), show(row.readers)), text };
  }

  @Handles(listDocuments)
  async list(caller: Caller, input: InputOf<typeof listDocuments>): Promise<Page<DocumentSummary>> {
    const { limit, after = '', dataSource, collection, type, tag, title } = input;
    const where = {
      tenant: caller.tenant,
      code: MoreThan(after),
      ...(dataSource !== undefined && { dataSource }),
      ...(collection !== undefined && { origin: inCollection(collection) }),
      ...(type !== undefined && { type }),
      ...(tag !== undefined && { tags: ArrayOverlap([tag]) }),
      ...(title !== undefined && { title: holding(title) }),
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
      (row) => summary(shownTo(caller, row), show(row.readers)),
    );
  }

  private async open(caller: Caller, code: string): Promise<[DocumentRow, string]> {
    const found = await this.db.inTenant(caller, (tx) => findWithText(tx, code));
    if (!found || !mayOpen(caller.user, found[0].audience)) throw notFound('document', code);
    if (found[0].body === LOST_BODY)
      throw new RunledgerError('tampered', `The text of the document "${code}" was lost or changed; put it again`);
    return found;
  }

  @Answers(readableDocuments)
  async readable({
    tenant,
    user,
    codes,
  }: DocumentsOfUser): Promise<Pick<Passage, 'document' | 'version' | 'title' | 'url'>[]> {
    const where = { tenant, code: In(codes), audience: ArrayOverlap(keysOf(user)) };
    const rows = await this.db.inTenant({ tenant }, (tx) => tx.table(Documents).findBy(where));
    return rows.map(({ code, version, title, url }) => ({ document: code, version, title, url: url ?? undefined }));
  }
}
