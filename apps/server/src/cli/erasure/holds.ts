import type { Hold, Retention } from '#contract/execution';
import { LIMITS, type Page } from '#kernel';
import { CommandError, type ApiClient } from '../api-client.js';
import { selectionOf, type SelectionOptions } from '../options.js';
import { show, type Output } from '../terminal.js';

export type HoldOptions = Output & SelectionOptions & { reason: string };

function holdLine({ id, createdAt, selection, reason }: Hold): string {
  const chosen = Object.keys(selection).length > 0 ? JSON.stringify(selection) : 'every run';
  return [id, createdAt, chosen, JSON.stringify(reason)].join('  ');
}

export async function placeHold(api: ApiClient, run: string | undefined, options: HoldOptions): Promise<void> {
  const hold = await api.call<Hold>('POST', '/v1/holds', { ...selectionOf(options), run, reason: options.reason });
  show(options, hold, holdLine(hold));
}

export async function listHolds(api: ApiClient, options: Output): Promise<void> {
  const page = await api.call<Page<Hold>>('GET', `/v1/holds?active=true&limit=${LIMITS.pageSize}`);
  show(options, page, page.items.map(holdLine).join('\n') || 'No holds.');
}

export async function releaseHold(api: ApiClient, id: string, options: HoldOptions): Promise<void> {
  const hold = await api.call<Hold>('POST', `/v1/holds/${encodeURIComponent(id)}/release`, { reason: options.reason });
  show(options, hold, `Released the hold ${hold.id}.`);
}

export async function retention(api: ApiClient, given: string | undefined, options: Output): Promise<void> {
  if (given !== undefined && !/^(off|\d{1,9}(\.\d+)?)$/i.test(given))
    throw new CommandError(`Give a number of days or "off", not "${given}"`);
  const policy = await (given === undefined
    ? api.call<Retention>('GET', '/v1/retention')
    : api.call<Retention>('PUT', '/v1/retention', { days: /off/i.test(given) ? null : Number(given) }));
  const text = policy.days === null ? 'Runs are kept for ever.' : `Runs are erased ${policy.days} days after they end.`;
  show(options, policy, text);
}
