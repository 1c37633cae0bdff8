import { hash } from 'node:crypto';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { distinct } from '#kernel';
import type { Transaction } from '#platform';
import { ANALYSER_REVISION, countTerms } from '../domain/analyser.js';
import { embeddedText } from '../domain/meaning.js';
import { passagesOf, sectionOf } from '../domain/passages.js';
import type { Totals } from '../domain/scale.js';
import { keepVectors, removeVectors } from './embeddings/vector-store.js';

/** Keeps each statement, and each stretch of analysis, short whatever the document's size. */
const PASSAGES_AT_ONCE = 25;
const TERMS_AT_ONCE = 2000;

interface AnalysedPassage {
  position: number;
  page: number | undefined;
  /** This and the text are JSON strings. */
  section: string | undefined;
  text: string;
  digest: string;
  length: number;
  terms: string[];
  in_text: number[];
  in_title: number[];
}

/** A document made ready for the index, before the transaction opens. */
export interface Analysis {
  totals: Totals;
  /** JSON lists of `AnalysedPassage`. */
  batches: string[];
}

export async function analyse(title: string, text: string): Promise<Analysis> {
  const titleTerms = countTerms(title);
  const passages = passagesOf(text);
  const analysis: Analysis = { totals: { passages: passages.length, length: 0 }, batches: [] };
  for (let first = 0; first < passages.length; first += PASSAGES_AT_ONCE) {
    if (first > 0) await yieldToOthers();
    const batch = passages.slice(first, first + PASSAGES_AT_ONCE).map((passage, index): AnalysedPassage => {
      const section = sectionOf(title, passage);
      const inTitle = section === undefined ? titleTerms : countTerms(`${title}\n${section}`);
      const inText = countTerms(passage.text);
      const terms = distinct([...inText.counts.keys(), ...inTitle.counts.keys()]);
      return {
        position: first + index,
        page: passage.page,
        section: section && JSON.stringify(section),
        text: JSON.stringify(passage.text),
        digest: hash('sha256', embeddedText(title, section, passage.text), 'base64'),
        length: inText.length + inTitle.length,
        terms,
        in_text: terms.map((term) => inText.counts.get(term) ?? 0),
        in_title: terms.map((term) => inTitle.counts.get(term) ?? 0),
      };
    });
    for (const { length } of batch) analysis.totals.length += length;
    analysis.batches.push(JSON.stringify(batch));
  }
  return analysis;
}

/**
 * One transaction's changes to the index. The caller holds the document's stream, so nobody else writes these rows.
 * Writers share only the tenant's totals, which each locks last, in `finish`: they cannot deadlock.
 */
export class IndexWriter {
  private readonly change: Totals = { passages: 0, length: 0 };

  constructor(private readonly tx: Transaction) {}

  /** Whether today's analyser made the entry. */
  async isCurrent(entry: string): Promise<boolean> {
    const rows = await this.tx.query(
      'SELECT 1 FROM retrieval.entries WHERE tenant = $1 AND id = $2 AND analyser = $3',
      [this.tx.tenant, entry, ANALYSER_REVISION],
    );
    return rows.length > 0;
  }

  /** Gives the new entry's id. It takes the place of `old`, and keeps the vectors of passages that are the same. */
  async add(document: string, { totals, batches }: Analysis, old?: string): Promise<string> {
    const { tx } = this;
    const [entry] = await tx.query<{ id: string }>(
      'INSERT INTO retrieval.entries (tenant, document, analyser) VALUES ($1, $2, $3) RETURNING id',
      [tx.tenant, document, ANALYSER_REVISION],
    );
    if (!entry) throw new Error('An index entry was not stored');
    for (const batch of batches) {
      await tx.query(
        `WITH batch AS (
           SELECT * FROM jsonb_to_recordset($3)
             AS b (position int, page int, section text, text text, digest text, length int, terms text[], in_text int[], in_title int[])
         ), stored AS (
           INSERT INTO retrieval.passages (tenant, entry, position, length, page, section, text, digest, terms)
           SELECT $1, $2, position, length, page, section, text, digest, terms FROM batch
         )
         INSERT INTO retrieval.postings (tenant, term, entry, position, length, in_text, in_title)
         SELECT $1::uuid, t.term, $2::bigint, b.position, b.length, t.in_text, t.in_title
         FROM batch b, unnest(b.terms, b.in_text, b.in_title) AS t (term, in_text, in_title)`,
        [tx.tenant, entry.id, batch],
      );
    }
    this.change.passages += totals.passages;
    this.change.length += totals.length;
    if (old !== undefined) {
      await keepVectors(tx, old, entry.id);
      await this.remove(old);
    }
    return entry.id;
  }

  async remove(entry: string): Promise<void> {
    const { tx } = this;
    const passages = await tx.query<{ length: number; terms: string }>(
      `WITH entry AS (DELETE FROM retrieval.entries WHERE tenant = $1 AND id = $2)
       DELETE FROM retrieval.passages WHERE tenant = $1 AND entry = $2
       RETURNING length, array_to_string(terms, ' ') AS terms`,
      [tx.tenant, entry],
    );
    // A statement of its own: the first has waited for an indexer that was storing some.
    await removeVectors(tx, entry);
    const terms = distinct(passages.flatMap((passage) => passage.terms.split(' ')));
    for (let first = 0; first < terms.length; first += TERMS_AT_ONCE) {
      const some = terms.slice(first, first + TERMS_AT_ONCE);
      await tx.query('SELECT retrieval.remove_postings($1, $2, $3)', [tx.tenant, entry, some]);
    }
    this.change.passages -= passages.length;
    for (const { length } of passages) this.change.length -= length;
  }

  async finish(): Promise<void> {
    const { passages, length } = this.change;
    if (passages === 0 && length === 0) return;
    await this.tx.query(
      `INSERT INTO retrieval.totals AS t (tenant, passages, length) VALUES ($1, $2, $3)
       ON CONFLICT (tenant) DO UPDATE SET passages = t.passages + $2, length = t.length + $3`,
      [this.tx.tenant, passages, length],
    );
  }
}
