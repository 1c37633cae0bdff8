import { existsSync } from 'node:fs';
import { bareCheckpoint } from '#contract/execution';
import type { Checkpoint, SigningKey } from '#contract/identity';
import type { Page } from '#kernel';
import { Audit, type AuditReport, type LedgerSource } from '#proof';
import { CommandError, type ApiClient } from '../api-client.js';
import { itemsOf } from '../pages.js';
import { oneLine, print, printAside, printJson } from '../terminal.js';
import { readCheckpoint, writeJson } from './files.js';

export interface AuditOptions {
  checkpoint?: string;
  save?: string;
  json?: boolean;
}

/** A server that has noticed tampering refuses. That is a finding, and the audit goes on. */
function asReason(error: unknown): string {
  if (error instanceof CommandError && error.problem?.code === 'tampered') return error.message;
  throw error;
}

const newCheckpoint = (api: ApiClient): Promise<Checkpoint> =>
  api.call<Checkpoint>('POST', '/v1/checkpoints').then(bareCheckpoint);

function sourceOf(api: ApiClient): LedgerSource {
  return {
    newest: () =>
      api
        .call<Page<Checkpoint>>('GET', '/v1/checkpoints?limit=1')
        .then(({ items: [newest] }) => newest && bareCheckpoint(newest), asReason),
    checkpoint: () => newCheckpoint(api).catch(asReason),
    keys: () => api.call<Page<SigningKey>>('GET', '/v1/signing-keys?limit=1000').then(({ items }) => items, asReason),
    heads: () => itemsOf(api, '/v1/ledger/streams'),
    leaves: () => itemsOf(api, '/v1/ledger/leaves'),
    events: () => itemsOf(api, '/v1/ledger/events'),
  };
}

function linesOf({ passed, kept, checkpoint, streams, events, withheld, findings, erasures }: AuditReport): string[] {
  const since = kept ? 'since the kept checkpoint' : 'in all';
  const size = `${events} events in ${streams} streams`;
  return [
    ...findings.map(({ code, stream, message }) => `${code}: ${stream ? `${stream}: ` : ''}${message}`),
    ...erasures.map(({ stream, at, actor }) => `erased: ${stream}, at ${at} by ${actor ?? 'the system'}`),
    ...(erasures.length > 0 ? [`Erasures ${since}: ${erasures.length}. Check that each was asked for`] : []),
    passed
      ? `passed: ${size} match checkpoint ${checkpoint?.number ?? ''}`
      : `failed: findings: ${findings.length}, among ${size}`,
    ...(passed && kept ? [`The log extends the kept checkpoint ${kept.number} of ${kept.at}`] : []),
    ...(withheld > 0
      ? [`Documents' payloads that only the server checked: ${withheld}. An admin's audit checks them too`]
      : []),
    ...(kept ? [] : ['No kept checkpoint was given, so a rollback of the whole log would not show. Use --checkpoint']),
  ];
}

export async function audit(api: ApiClient, options: AuditOptions): Promise<number> {
  const kept = options.checkpoint === undefined ? undefined : await readCheckpoint(options.checkpoint);
  if (options.save !== undefined && options.save !== options.checkpoint) refuseToReplace(options.save);
  const { tenant } = await api.call<{ tenant: string }>('GET', '/v1/connections/self');
  if (kept && kept.tenant !== tenant)
    throw new CommandError(`The kept checkpoint is of the tenant ${kept.tenant}, and your key is of ${tenant}`);

  const report = await new Audit(sourceOf(api), tenant, kept).run();
  if (options.json) printJson(report);
  else for (const line of linesOf(report)) print(oneLine(line));
  if (options.save !== undefined) {
    if (report.passed) await writeJson(options.save, report.checkpoint);
    else printAside(`${options.save} was not written, since the audit failed`);
  }
  return report.passed ? 0 : 1;
}

function refuseToReplace(file: string): void {
  if (!existsSync(file)) return;
  throw new CommandError(`${file} exists. To move a kept checkpoint on: audit --checkpoint ${file} --save ${file}`);
}

export async function saveCheckpoint(api: ApiClient, file: string | undefined, json?: boolean): Promise<number> {
  if (file !== undefined) refuseToReplace(file);
  const checkpoint = await newCheckpoint(api);
  if (file !== undefined) await writeJson(file, checkpoint);
  if (file === undefined || json) printJson(checkpoint);
  else print(`Checkpoint ${checkpoint.number} is in ${file}. Keep it out of reach of whoever can write the database`);
  return 0;
}
