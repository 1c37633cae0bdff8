import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { UploadedFile } from '#contract/retrieval';
import { LIMITS, RunledgerError } from '#kernel';
import { codeFor, type SourceFile } from './folder.js';
import { documentPath, type Job } from './job.js';
import { settingsOf } from './stock.js';

/** Says whether the server had these bytes already. */
async function uploadIfNew(job: Job, code: string, { path, location, size }: SourceFile): Promise<boolean> {
  if (size > LIMITS.fileBytes)
    throw new RunledgerError('too-large', `The file is larger than ${LIMITS.fileBytes} bytes`);
  const bytes = await readFile(location);
  if (job.stock.get(code)?.digest === hash('sha256', bytes, 'hex')) return true;
  const route = `${documentPath(code)}/file?${job.query(path)}`;
  const { outcome, warnings } = await job.api.call<UploadedFile>('PUT', route, bytes);
  job.report[outcome]++;
  for (const warning of warnings) job.report.warnings.push({ path, ...warning });
  return false;
}

/** Says whether they differed. */
async function applySettings(job: Job, code: string): Promise<boolean> {
  const stored = job.stock.get(code);
  if (!stored || stored.settings === settingsOf(job.defaults)) return false;
  await job.api.call('PUT', `${documentPath(code)}/metadata`, job.defaults, { 'if-match': String(stored.version) });
  return true;
}

async function load(job: Job, code: string, file: SourceFile): Promise<void> {
  const { path } = file;
  let had: boolean;
  try {
    had = await uploadIfNew(job, code, file);
  } catch (error) {
    job.fail({ path }, error);
    // The old text stays, and must not stay open to those who are no longer its readers.
    await applySettings(job, code);
    return;
  }
  if (had) job.report[(await applySettings(job, code)) ? 'changed' : 'unchanged']++;
}

export async function loadFile(job: Job, file: SourceFile): Promise<void> {
  const { path, size } = file;
  const code = codeFor(job.report.collection, path);
  if (!job.claim(code, { path })) {
    job.advance(size);
    return;
  }
  await job.start(async () => {
    await load(job, code, file).catch((error: unknown) => job.fail({ path }, error));
    job.advance(size);
  });
}
