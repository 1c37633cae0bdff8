import { hash } from 'node:crypto';
import type { Transaction } from '#platform';
import { facetsOf } from '../domain/facets.js';
import { Documents, type DocumentRow } from './entities.js';

/** In place of the digest, once a rebuild has found that the stored text is not the one that the event names. */
export const LOST_BODY = 'lost';

/** Its lock puts a document's writes in one order. */
export const documentStream = (code: string): string => `document/${code}`;

/** Of a body as it is stored: a JSON string. */
export const digestOfBody = (stored: string): string => hash('sha256', stored, 'hex');

export function findDocument(tx: Transaction, code: string): Promise<DocumentRow | null> {
  return tx.table(Documents).findOneBy({ tenant: tx.tenant, code });
}

/** Reads both in one statement, so that a new text is never judged by the readers of the old one. */
export async function findWithText(tx: Transaction, code: string): Promise<[DocumentRow, string] | undefined> {
  const { entities, raw } = await tx
    .table(Documents)
    .createQueryBuilder('d')
    .addSelect(
      `(SELECT b.text FROM retrieval.bodies b WHERE b.tenant = d.tenant AND b.document = d.code AND d.body <> '${LOST_BODY}')`,
      'text',
    )
    .where({ tenant: tx.tenant, code })
    .getRawAndEntities<{ text: string | null }>();
  return entities[0] && raw[0] && [entities[0], JSON.parse(raw[0].text ?? '""') as string];
}

export async function storeDocument(tx: Transaction, row: DocumentRow): Promise<void> {
  const json = JSON.stringify;
  await tx.query(
    `INSERT INTO retrieval.documents
       (tenant, code, version, updated_at, title, url, type, tags, fields, data_source, readers, body, audience, facets, entry, origin)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
     ON CONFLICT (tenant, code) DO UPDATE
     SET (version, updated_at, title, url, type, tags, fields, data_source, readers, body, audience, facets, entry, origin) =
       ($3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`,
    // prettier-ignore
    [
      tx.tenant, row.code, row.version, row.updatedAt, json(row.title), row.url && json(row.url), row.type, row.tags,
      json(row.fields), row.dataSource, json(row.readers), row.body, row.audience, json(facetsOf(row)), row.entry,
      row.origin && json(row.origin),
    ],
  );
}

/** Takes the place of the document's body before, which is not kept. */
export async function storeBody(tx: Transaction, code: string, digest: string, text: string): Promise<void> {
  await tx.query(
    `INSERT INTO retrieval.bodies (tenant, document, digest, text) VALUES ($1, $2, $3, $4)
     ON CONFLICT (tenant, document) DO UPDATE SET digest = $3, text = $4`,
    [tx.tenant, code, digest, JSON.stringify(text)],
  );
}

export async function removeDocument(tx: Transaction, code: string): Promise<void> {
  await tx.query(
    `WITH body AS (DELETE FROM retrieval.bodies WHERE tenant = $1 AND document = $2)
     DELETE FROM retrieval.documents WHERE tenant = $1 AND code = $2`,
    [tx.tenant, code],
  );
}
