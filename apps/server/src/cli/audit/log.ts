import type { AuditEntry, AuditFilter } from '#contract/execution';
import type { Page } from '#kernel';
import { CommandError, type ApiClient } from '../api-client.js';
import { queryOf } from '../pages.js';
import { printAside, show, table } from '../terminal.js';
import { save, STANDARD_OUTPUT } from './save.js';

export type LogOptions = AuditFilter &
  Partial<Record<'limit' | 'after' | 'format' | 'output', string>> & { json?: boolean };

function thingOf({ kind, code, details: { runs } }: AuditEntry): string {
  return code === null && Array.isArray(runs) ? `${runs.length} runs` : `${kind} ${code ?? ''}`.trimEnd();
}

const rowOf = (entry: AuditEntry): string[] => [
  entry.at,
  entry.actor ?? entry.actorId ?? '(system)',
  entry.type,
  thingOf(entry),
];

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
  const rows = page.items.map(rowOf);
  show(options, page, rows.length > 0 ? table(['TIME', 'ACTOR', 'EVENT', 'THING'], rows) : 'No events.');
  if (page.next && !json) printAside(`There are more: add --after ${page.next}`);
  return 0;
}
