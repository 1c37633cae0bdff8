import type { AuditEntry, AuditFilter } from '#contract/execution';
import type { Page } from '#kernel';
import { CommandError, type ApiClient } from '../api-client.js';
import { queryOf } from '../run-commands.js';
import { print, printAside, printJson } from '../terminal.js';
import { save, STANDARD_OUTPUT } from './save.js';

export type LogOptions = AuditFilter &
  Partial<Record<'limit' | 'after' | 'format' | 'output', string>> & { json?: boolean };

function thingOf({ kind, code, details: { runs } }: AuditEntry): string {
  return code === null && Array.isArray(runs) ? `${runs.length} runs` : `${kind} ${code ?? ''}`.trimEnd();
}

function table(entries: AuditEntry[]): string {
  const rows = [
    ['TIME', 'ACTOR', 'EVENT', 'THING'],
    ...entries.map((entry) => [entry.at, entry.actor ?? entry.actorId ?? '(system)', entry.type, thingOf(entry)]),
  ];
  const widths = [0, 1, 2].map((column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')).join('\n');
}

export async function showLog(api: ApiClient, options: LogOptions): Promise<number> {
  const { actor, type, kind, code, run, from, to, limit, after, output, json } = options;
  const filter = { actor, type, kind, code, run, from, to };
  const format = options.format?.toLowerCase() ?? (output && (/\.csv$/i.test(output) ? 'csv' : 'jsonl'));
  if (format) {
    if ((limit ?? after) !== undefined)
      throw new CommandError('An export has all that match, and takes no --limit or --after; use --from and --to');
    await save(api.download(`/v1/audit-log/export?${queryOf({ ...filter, format })}`), output ?? STANDARD_OUTPUT, json);
    return 0;
  }
  const page = await api.call<Page<AuditEntry>>(
    'GET',
    `/v1/audit-log?${queryOf({ ...filter, limit: limit ?? 20, after })}`,
  );
  if (json) printJson(page);
  else print(page.items.length > 0 ? table(page.items) : 'No events.');
  if (page.next && !json) printAside(`There are more: add --after ${page.next}`);
  return 0;
}
