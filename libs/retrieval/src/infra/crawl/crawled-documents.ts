import { hash } from 'node:crypto';
import type { Transaction } from '#platform';
import type { Origin, Readers } from '../../contract/index.js';
import type { DocumentRow } from '../entities.js';

const short = (text: string, length: number): string => hash('sha256', text, 'hex').slice(0, length);
const prefixOf = (source: string): string => `page-${short(source, 12)}-`;

/** A source's pages share a prefix, so the primary key finds them all. */
export const codeOfPage = (source: string, address: string): string => prefixOf(source) + short(address, 24);

export const isPageOf = (source: string, { origin }: DocumentRow): boolean =>
  origin?.kind === 'crawl' && origin.collection === source;

/** Not by a cast: a file's path may hold what `jsonb` refuses. Within a JSON string these quotes would be escaped. */
const IS_CRAWLED = `coalesce(origin, '') LIKE '%"kind":"crawl"%'`;
const PAGES = `retrieval.documents d
  WHERE tenant = $1 AND data_source = $2 AND code > $3 AND code < $3 || 'g' AND ${IS_CRAWLED}`;

export interface StoredPage {
  code: string;
  address: string;
  readers: Readers;
}

/** In the order of their codes. */
export async function storedPages(tx: Transaction, source: string): Promise<StoredPage[]> {
  const rows = await tx.query<{ code: string; origin: string; readers: string }>(
    `SELECT code, origin, readers FROM ${PAGES} ORDER BY code`,
    [tx.tenant, source, prefixOf(source)],
  );
  return rows.map(({ code, origin, readers }) => ({
    code,
    address: (JSON.parse(origin) as Origin).path,
    readers: JSON.parse(readers) as Readers,
  }));
}

export async function hasPageClosedTo(tx: Transaction, source: string, keys: string[]): Promise<boolean> {
  const sql = `SELECT 1 FROM ${PAGES} AND NOT audience && $4 LIMIT 1`;
  return (await tx.query(sql, [tx.tenant, source, prefixOf(source), keys])).length > 0;
}

export async function hasOtherDocuments(tx: Transaction, source: string): Promise<boolean> {
  const sql = `SELECT 1 FROM retrieval.documents WHERE tenant = $1 AND data_source = $2 AND NOT ${IS_CRAWLED} LIMIT 1`;
  return (await tx.query(sql, [tx.tenant, source])).length > 0;
}
