import { SingleBar } from 'cli-progress';
import { formatOf, LineDefaults } from '#contract/retrieval';
import { findingsOf } from '#kernel';
import { CommandError, type ApiClient } from '../api-client.js';
import { printAside } from '../terminal.js';
import { survey, type Folder } from './folder.js';
import { Job } from './job.js';
import { loadFile } from './load-file.js';
import { loadLines } from './load-lines.js';
import { goneOf, remove, sharesNothing, wouldRemoveAll } from './prune.js';
import { exitCodeOf, printReport, type Report } from './report.js';
import { stockOf } from './stock.js';

export interface IngestOptions {
  readers: string[];
  dataSource?: string;
  type?: string;
  tag?: string[];
  collection?: string;
  takeOver?: boolean;
  prune?: boolean;
  pruneAll?: boolean;
  json?: boolean;
}

function defaultsOf({ readers, type, tag: tags, dataSource }: IngestOptions): LineDefaults {
  const { data, error } = LineDefaults.safeParse({ readers, type, tags, dataSource });
  if (error)
    throw new CommandError(
      findingsOf(error)
        .map(({ message }) => message)
        .join('; '),
    );
  return data;
}

async function loadAll(job: Job, { files }: Folder): Promise<void> {
  for (const file of files) await (formatOf(file.path) === 'json-lines' ? loadLines : loadFile)(job, file);
}

export async function ingest(api: ApiClient, path: string, options: IngestOptions): Promise<number> {
  const { prune, pruneAll, takeOver = false } = options;
  const defaults = defaultsOf(options);
  const folder = await survey(path);
  const collection = (options.collection ?? folder.root).normalize();
  if (!collection.trim()) throw new CommandError('--collection must not be empty');
  const stock = await stockOf(api, collection, folder.only);
  if (prune && !pruneAll && sharesNothing(folder, stock)) throw wouldRemoveAll(stock.size);

  const counts = { added: 0, changed: 0, unchanged: 0, removed: 0, gone: 0 };
  const report: Report = { collection, ...counts, skipped: [...folder.skipped], warnings: [] };
  // It draws on standard error, and only if that is a terminal.
  const bar = new SingleBar({
    format: '{phase} [{bar}] {percentage}% {duration_formatted}',
    clearOnComplete: true,
    linewrap: true,
  });
  const job = new Job(api, report, stock, defaults, takeOver, (amount) => bar.increment(amount));
  const phase = async (name: string, total: number, work: () => Promise<void>): Promise<void> => {
    bar.start(total, 0, { phase: name });
    await work()
      .finally(() => job.finish())
      .finally(() => bar.stop());
  };

  try {
    const bytes = folder.files.reduce((sum, { size }) => sum + size, 0);
    await phase('Loading', bytes, () => loadAll(job, folder));
    const gone = goneOf(job, folder);
    report.gone = gone.length;
    if (gone.length > 0 && (prune || pruneAll)) {
      if (gone.length === stock.size && !pruneAll) throw wouldRemoveAll(stock.size);
      await phase('Pruning', gone.length, () => remove(job, gone));
    }
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    report.stopped = error.message;
  }
  printReport(report, options.json);
  if (report.stopped !== undefined) printAside(`Stopped: ${report.stopped}`);
  else if (folder.files.length === 0) printAside(`"${path}" holds no file of a type that is read`);
  return exitCodeOf(report);
}
