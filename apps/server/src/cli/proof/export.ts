import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { validate as isUuid } from 'uuid';
import type { ExportItem, RunExport } from '#contract/execution';
import { messageOf } from '#kernel';
import { CommandError, runPath, type ApiClient } from '../api-client.js';
import { selectionOf, type SelectionOptions } from '../options.js';
import { itemsOf } from '../pages.js';
import { counted, printAside, show } from '../terminal.js';
import { writeJson } from './files.js';

export interface ExportOptions extends SelectionOptions {
  out: string;
  all?: boolean;
  json?: boolean;
}

async function* named(api: ApiClient, ids: string[]): AsyncGenerator<ExportItem> {
  for (const run of ids) {
    try {
      const file = await api.call<RunExport>('GET', `${runPath(run)}/export`);
      yield { run: file.run, export: file };
    } catch (error) {
      if (!(error instanceof CommandError && error.problem?.code === 'tampered')) throw error;
      yield { run, problem: error.problem };
    }
  }
}

export async function exportRuns(api: ApiClient, ids: string[], options: ExportOptions): Promise<number> {
  const selection = selectionOf(options);
  const given = Object.entries(selection).filter(
    ([, value]) => (Array.isArray(value) ? value[0] : value) !== undefined,
  );
  const empty = given.find(([, value]) => value === '');
  if (empty) throw new CommandError(`--${empty[0]} is empty`);
  if ([ids.length > 0, given.length > 0, options.all].filter(Boolean).length !== 1)
    throw new CommandError('Give either the ids of runs, or filters such as --label, or --all');
  await mkdir(options.out, { recursive: true }).catch((error: unknown) => {
    throw new CommandError(`${options.out} cannot be made a folder: ${messageOf(error)}`);
  });

  let exported = 0;
  const failed: ExportItem[] = [];
  for await (const item of ids.length > 0 ? named(api, ids) : itemsOf<ExportItem>(api, '/v1/exports', selection)) {
    if (item.export) {
      if (!isUuid(item.run)) throw new CommandError(`${api.url} gave a run whose id is no UUID`);
      await writeJson(join(options.out, `${item.run}.json`), item.export);
      exported++;
    } else {
      failed.push(item);
      printAside(`${item.run} was not exported: ${item.problem?.detail ?? ''}`);
    }
  }
  show(options, { folder: options.out, exported, failed }, `Exported ${counted(exported, 'run')} to ${options.out}`);
  return failed.length > 0 ? 1 : 0;
}
