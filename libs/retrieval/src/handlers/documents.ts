import { Injectable } from '@nestjs/common';
import { ArrayOverlap, MoreThan } from 'typeorm';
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
import { Database, Handles } from '#platform';
import {
  deleteDocument,
  getDocument,
  listDocuments,
  putDocument,
  type DocumentSummary,
  type DocumentView,
  type Readers,
} from '../contract/index.js';
import { keysOf, mayOpen } from '../domain/readers.js';
import { findWithText, LOST_BODY } from '../infra/document-store.js';
import { Documents, type DocumentRow } from '../infra/entities.js';
import { ReaderNames } from '../infra/reader-names.js';
import { DocumentWriter } from './document-writer.js';

function summary(row: DocumentRow, readers: Readers): DocumentSummary {
  const { code, title, url, type, tags, fields, dataSource, origin, version } = row;
  const updatedAt = row.updatedAt.toISOString();
  return { code, title, url, type, tags, fields, dataSource, readers, origin, version, updatedAt };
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
    const { code, title, text, url = null, type = null, tags, fields = {}, dataSource = null } = input;
    const readers = await this.names.withIds(caller.tenant, input.readers);
    const written = await this.writer.put(caller, {
      fields: { code, title, url, type, tags, fields, dataSource, readers, origin: null },
      text,
      check: (before) => {
        // Before If-Match, whose refusal tells the version.
        if (before && !mayOpen(caller.user, before.audience))
          throw new RunledgerError(
            'not-found',
            `There is no document "${code}" that you may replace; use another code`,
          );
        requireMatch(input.ifMatch, before?.version);
      },
    });
    await this.writer.searchable(caller.tenant, [written]);
    return { ...summary(written.row, input.readers), text };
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
