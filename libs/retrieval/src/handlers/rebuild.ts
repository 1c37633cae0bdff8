import { Injectable } from '@nestjs/common';
import { isEvent, Rebuilds, type Rebuild, type Transaction } from '#platform';
import { BlueprintDefined, DataSourceDefined, DocumentStored } from '../contract/index.js';
import { audienceOf } from '../domain/readers.js';
import { digestOfBody, documentStream, LOST_BODY, removeDocument, storeDocument } from '../infra/document-store.js';
import { Blueprints, DataSources } from '../infra/entities.js';
import {
  correctTotals,
  ownEntry,
  removeEntry,
  removeStrayEntries,
  removeStrayPostings,
} from '../infra/index-repair.js';
import { analyse, IndexWriter, type Analysis } from '../infra/index-writer.js';

interface Content {
  title: string;
  /** The digest of the text. */
  body: string;
}

const NO_PASSAGES: Analysis = { totals: { passages: 0, length: 0 }, batches: [] };

/** The stored text, if it is the one that the event names. */
async function readBody(tx: Transaction, code: string, digest: string): Promise<string | undefined> {
  const sql = 'SELECT text FROM retrieval.bodies WHERE tenant = $1 AND document = $2';
  const [row] = await tx.query<{ text: string }>(sql, [tx.tenant, code]);
  return row && digestOfBody(row.text) === digest ? (JSON.parse(row.text) as string) : undefined;
}

/** Writes a document's row and index in one commit. Gives the text instead, if `ready` is not its analysis. */
function restoreDocument(rebuild: Rebuild, code: string, ready?: Content & { analysis: Analysis }) {
  const stream = documentStream(code);
  return rebuild.fromLastEvent(stream, async (tx, last): Promise<(Content & { text: string }) | undefined> => {
    const old = await ownEntry(tx, code);
    if (!isEvent(last, DocumentStored)) {
      await removeDocument(tx, code);
      if (old) await removeEntry(tx, old);
      return undefined;
    }
    const { title, body, readers } = last.data;
    const row = { ...last.data, ...last.appended, tenant: tx.tenant, audience: audienceOf(readers) };
    const index = new IndexWriter(tx);
    if (ready?.body === body && ready.title === title) {
      await storeDocument(tx, { ...row, entry: await index.add(code, ready.analysis, old) });
      await index.finish();
      return undefined;
    }
    const text = await readBody(tx, code, body);
    if (text !== undefined) return { title, body, text };
    // Its passages stay, as they may be the last copy. Its readers are put right all the same.
    await storeDocument(tx, { ...row, body: LOST_BODY, entry: old ?? (await index.add(code, NO_PASSAGES)) });
    rebuild.report('lost', stream, 'Its text is missing or changed; put the document again');
    return undefined;
  });
}

@Injectable()
export class RetrievalRebuild {
  @Rebuilds({ readModel: 'data-sources', after: ['users'] })
  dataSources(rebuild: Rebuild): Promise<void> {
    return rebuild.codedRows('data-source/', DataSources, DataSourceDefined);
  }

  @Rebuilds({ readModel: 'blueprints', after: ['users'] })
  blueprints(rebuild: Rebuild): Promise<void> {
    return rebuild.codedRows('blueprint/', Blueprints, BlueprintDefined);
  }

  @Rebuilds({ readModel: 'documents', after: ['data-sources', 'blueprints'] })
  async documents(rebuild: Rebuild): Promise<void> {
    // First, or a restored document would show a stray entry's passages to its own readers.
    await removeStrayEntries(rebuild);
    const codes = rebuild.codes('document/', ['retrieval.documents', 'code'], ['retrieval.bodies', 'document']);
    for await (const code of codes) {
      // Analysis takes place between transactions, and again if the text is replaced meanwhile.
      let content = await restoreDocument(rebuild, code);
      while (content) {
        const analysis = await analyse(content.title, content.text);
        content = await restoreDocument(rebuild, code, { ...content, analysis });
      }
    }
    await removeStrayPostings(rebuild);
    await rebuild.transaction(correctTotals);
  }
}
