import { Readable } from 'node:stream';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { LIMITS, RunledgerError, type Caller, type InputOf } from '#kernel';
import { Database, Handles, isUnavailable } from '#platform';
import { importDocuments, type ImportedDocuments, type Readers, type SkippedLine } from '../../contract/index.js';
import { ReaderNames } from '../../infra/reader-names.js';
import { documentsIn, skippedLine, unpacked, type GoodLine } from '../../infra/readers/json-lines.js';
import { holdDataSource } from '../../infra/references.js';
import { filled } from '../document-rules.js';
import { DocumentWriter, type Written } from '../document-writer.js';
import { bytesOf, mayLoad } from './loading.js';

type Input = InputOf<typeof importDocuments>;
type Line = Omit<GoodLine, 'source'>;

/** One is analysed while another is written, and most connections stay free for other requests. */
const WRITES_AT_ONCE = 2;
const GZIP = '1f8b';

/** All of it before anything is stored, so that a file which is refused leaves nothing behind. */
async function readAll(input: Input): Promise<{ lines: Line[]; skipped: SkippedLine[] }> {
  const { readers, type, tags, dataSource } = input;
  const bytes = bytesOf(input);
  const chunks = unpacked(Readable.from([bytes]), bytes.toString('hex', 0, 2) === GZIP, LIMITS.fileBytes);
  const lines = new Map<string, Line>();
  const skipped: SkippedLine[] = [];
  for await (const found of documentsIn(chunks, { readers, type, tags, dataSource }, LIMITS.importLines)) {
    const { line } = found;
    if ('document' in found) {
      const { document, digest } = found;
      const first = lines.get(document.code)?.line;
      if (first === undefined) lines.set(document.code, { line, document, digest });
      else skipped.push({ line, code: 'duplicate', message: `Line ${first} has the code "${document.code}" too` });
    } else {
      skipped.push({ line, code: found.code, message: found.message });
    }
    await yieldToOthers();
  }
  return { lines: [...lines.values()], skipped };
}

@Injectable()
export class ImportHandlers {
  constructor(
    private readonly db: Database,
    private readonly writer: DocumentWriter,
    private readonly names: ReaderNames,
  ) {}

  @Handles(importDocuments)
  async import(caller: Caller, input: Input, gone: AbortSignal): Promise<ImportedDocuments> {
    const { name: path, collection = null, dataSource } = input;
    const withIds = this.readerIds(caller);
    // A wrong default is the request's fault, not each line's.
    await withIds(input.readers);
    if (dataSource) await this.db.inTenant(caller, (tx) => holdDataSource(tx, dataSource));

    const { lines, skipped } = await readAll(input);
    const report = { added: 0, changed: 0, unchanged: 0, skipped };
    const check = mayLoad(caller, input);
    const written: Written[] = [];
    const store = async ({ line, document, digest }: Line): Promise<void> => {
      if (gone.aborted) throw new RunledgerError('unavailable', 'The import was cut short; send it again');
      const { code, title, text } = document;
      const origin = { kind: 'file', collection, path, digest } as const;
      try {
        const fields = { code, title, ...filled(document), readers: await withIds(document.readers), origin };
        const result = await this.writer.put(caller, { fields, text, check, onlyChanges: true });
        report[result.outcome]++;
        written.push(result);
      } catch (error) {
        if (isUnavailable(error)) throw error;
        skipped.push(skippedLine(line, error));
      }
    };
    const limit = pLimit(WRITES_AT_ONCE);
    await limit.map(lines, store).finally(() => limit.clearQueue());
    await this.writer.searchable(caller.tenant, written);
    skipped.sort((a, b) => a.line - b.line);
    return report;
  }

  /** Asks once for each set of readers. */
  private readerIds({ tenant }: Caller): (readers: Readers) => Promise<Readers> {
    const asked = new Map<string, Promise<Readers>>();
    return (readers) => {
      const key = JSON.stringify(readers);
      const answer = asked.get(key) ?? this.names.withIds(tenant, readers);
      asked.set(key, answer);
      return answer;
    };
  }
}
