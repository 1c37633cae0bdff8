import { setTimeout as delay } from 'node:timers/promises';
import type { Erasure } from '#contract/execution';
import type { Page } from '#kernel';
import { CommandError, runPath, type ApiClient } from '../api-client.js';
import { selectionOf } from '../options.js';
import { counted, printAside, show } from '../terminal.js';

const POLL_MS = 1000;
const WAIT_SECONDS = 5;

export interface EraseOptions {
  json?: boolean;
  reason: string;
  label?: string[];
  user?: string;
  includeOthersRuns?: boolean;
}

const runs = (count: number): string => counted(count, 'run');

function report({ erased, held, holds, userId, accountErased, othersRunCount, othersRuns }: Erasure): string[] {
  const lines = [`Erased ${runs(erased)}.`];
  if (holds.length > 0) lines.push(`Spared ${runs(held)}, under the legal hold ${holds.join(', ')}.`);
  if (accountErased) lines.push("The deleted user's name and address are erased too.");
  else if (userId && holds.length === 0)
    lines.push('The account stays. To erase it too, delete the user and repeat this.');
  if (othersRunCount > 0) {
    lines.push(
      `The user had a task in ${runs(othersRunCount)} of other people; --include-others-runs erases those too:`,
    );
    lines.push(...othersRuns.map((id) => `  ${id}`));
  }
  return lines;
}

export async function erase(api: ApiClient, run: string | undefined, options: EraseOptions): Promise<number> {
  const { reason, user, includeOthersRuns } = options;
  if ([run, options.label, user].filter((choice) => choice !== undefined).length !== 1)
    throw new CommandError('Give one of these: a run, --label or --user');
  if (includeOthersRuns && user === undefined) throw new CommandError('--include-others-runs needs --user');
  const [path, choice] =
    run === undefined
      ? ['/v1/erasures', { user, includeOthersRuns, label: selectionOf(options).label }]
      : [`${runPath(run)}/erase`, {}];
  let erasure = await api.call<Erasure>('POST', path, { reason, wait: WAIT_SECONDS, ...choice });
  if (!erasure.endedAt) printAside(`Erasure ${erasure.id} goes on, also if you stop this command`);
  for (let shown = 0; !erasure.endedAt; erasure = await api.call('GET', `/v1/erasures/${erasure.id}`)) {
    if (erasure.erased > shown) printAside(`${runs((shown = erasure.erased))} so far`);
    await delay(POLL_MS);
  }
  show(options, erasure, report(erasure).join('\n'));
  return erasure.status === 'completed' ? 0 : 1;
}

export async function listErasures(api: ApiClient, { json }: { json?: boolean }): Promise<number> {
  const page = await api.call<Page<Erasure>>('GET', '/v1/erasures');
  const lines = page.items.map(({ id, createdAt, status, erased, reason }) =>
    [id, createdAt, status.padEnd(9), runs(erased), JSON.stringify(reason)].join('  '),
  );
  show({ json }, page, lines.join('\n') || 'No erasures.');
  if (page.next && !json) printAside(`There are more: GET /v1/erasures?after=${page.next}`);
  return 0;
}
