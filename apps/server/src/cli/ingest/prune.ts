import { CommandError } from '../api-client.js';
import type { Folder } from './folder.js';
import { documentPath, type Job } from './job.js';
import type { Stored } from './stock.js';

/** Whether the path, or a folder above it, is among these. */
function within(paths: ReadonlySet<string>, path: string): boolean {
  return path.split('/').some((_, last, names) => paths.has(names.slice(0, last + 1).join('/')));
}

const pathsOf = (things: readonly { path: string }[]): Set<string> => new Set(things.map(({ path }) => path));

export const wouldRemoveAll = (count: number): CommandError =>
  new CommandError(
    `--prune would remove every document that was loaded before (${count}). Check the path, or use --prune-all`,
  );

/** A wrong path or a drive that is not mounted looks like this. */
export function sharesNothing(folder: Folder, stock: ReadonlyMap<string, Stored>): boolean {
  const there = pathsOf([...folder.files, ...folder.skipped]);
  return stock.size > 0 && ![...stock.values()].some(({ path }) => within(there, path));
}

/** The documents whose file or line is known to be gone. It warns of those that may or may not be. */
export function goneOf(job: Job, folder: Folder): [string, Stored][] {
  const unread = new Set([...pathsOf(folder.skipped), ...job.partlyRead]);
  const missing = [...job.stock].filter(([code]) => !job.met.has(code));
  const isKept = ([code, { path }]: [string, Stored]): boolean => job.spared.has(code) || within(unread, path);
  const message = 'Not all of it was read, so some documents keep the text and readers that they had';
  for (const path of pathsOf(missing.filter(isKept).map(([, stored]) => stored)))
    job.report.warnings.push({ path, code: 'documents-kept', message });
  return missing.filter((entry) => !isKept(entry));
}

export async function remove(job: Job, gone: [string, Stored][]): Promise<void> {
  for (const [code, { path, version }] of gone) {
    await job.start(async () => {
      try {
        // Someone may have put another document there meanwhile.
        await job.api.call('DELETE', documentPath(code), undefined, { 'if-match': String(version) });
        job.report.removed++;
        job.report.gone--;
      } catch (error) {
        job.fail({ path }, error);
      }
      job.advance(1);
    });
  }
}
