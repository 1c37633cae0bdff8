import { createReadStream } from 'node:fs';
import type { ImportedDocuments } from '#contract/retrieval';
import { documentsIn, unpacked, type BadLine, type GoodLine } from '#json-lines';
import type { SourceFile } from './folder.js';
import type { Job } from './job.js';
import { settingsOf } from './stock.js';

const BATCH_LINES = 100;
/** With a last line of ordinary length, a batch passes the 1 MB that proxies allow by default. */
const BATCH_LENGTH = 256 * 1024;

async function send(job: Job, path: string, batch: GoodLine[]): Promise<void> {
  const body = Buffer.from(batch.map(({ source }) => source).join('\n'));
  try {
    const answer = await job.api.call<ImportedDocuments>('POST', `/v1/documents?${job.query(path)}`, body);
    for (const outcome of ['added', 'changed', 'unchanged'] as const) job.report[outcome] += answer[outcome];
    for (const skipped of answer.skipped) job.skip({ ...skipped, path, line: batch[skipped.line - 1]?.line });
  } catch (error) {
    for (const { line } of batch) job.fail({ path, line }, error);
  }
}

/** Accounts for a line that the server need not see. */
function needsSending(job: Job, path: string, found: GoodLine | BadLine): found is GoodLine {
  if (!('document' in found)) {
    job.skip({ ...found, path });
    if (found.meant === undefined) job.partlyRead.add(path);
    else job.spared.add(found.meant);
    return false;
  }
  const { line, document, digest } = found;
  if (!job.claim(document.code, { path, line })) return false;
  const stored = job.stock.get(document.code);
  if (stored?.digest !== digest || stored.path !== path || stored.settings !== settingsOf(document)) return true;
  job.report.unchanged++;
  return false;
}

export async function loadLines(job: Job, { path, location, size }: SourceFile): Promise<void> {
  const file = createReadStream(location);
  let batch: GoodLine[] = [];
  let length = 0;
  let counted = 0;
  const flush = async (upTo: number): Promise<void> => {
    const [lines, bytes] = [batch, upTo - counted];
    [batch, length, counted] = [[], 0, upTo];
    if (lines.length === 0) job.advance(bytes);
    else await job.start(() => send(job, path, lines).then(() => job.advance(bytes)));
  };

  try {
    for await (const found of documentsIn(unpacked(file, /\.gz$/i.test(path)), job.defaults)) {
      if (needsSending(job, path, found)) {
        batch.push(found);
        length += found.source.length;
      }
      if (batch.length === 0 || batch.length >= BATCH_LINES || length >= BATCH_LENGTH) await flush(file.bytesRead);
    }
  } catch (error) {
    job.fail({ path }, error);
    job.partlyRead.add(path);
  }
  await flush(size);
}
