import { createInterface } from 'node:readline/promises';
import type { QuotaView, UsageRow } from '#contract/execution';
import type { createTenant, deleteTenant, recoverTenant, Tenant } from '#contract/identity';
import type { OutputOf, Quotas } from '#kernel';
import { CommandError, type ApiClient } from '../api-client.js';
import { listed } from '../options.js';
import { allOf, queryOf } from '../pages.js';
import { printAside, show, table, type Output } from '../terminal.js';

export type Options = Output & Partial<Record<'name' | 'user' | 'reason' | 'confirm', string>>;
export type QuotaOptions = Output & Partial<Record<keyof Quotas, string>>;
export type UsageOptions = Output & { by: string; from?: string; to?: string };

const BOUNDS = ['tokens', 'concurrentRuns', 'requestsPerMinute', 'storageBytes'] as const;

const pathOf = (code: string): string => `/v1/tenants/${encodeURIComponent(code)}`;
const stateOf = ({ deleting, suspended }: Tenant): string =>
  deleting ? 'deleting' : suspended ? 'suspended' : 'active';

export async function list(api: ApiClient, options: Output): Promise<void> {
  const items = await allOf<Tenant>(api, '/v1/tenants');
  const rows = items.map((tenant) => [tenant.code, stateOf(tenant), tenant.createdAt, tenant.id, tenant.name]);
  show(options, { items, next: null }, table(['CODE', 'STATE', 'CREATED', 'ID', 'NAME'], rows));
}

export async function create(api: ApiClient, code: string, options: Options): Promise<void> {
  const made = await api.call<OutputOf<typeof createTenant>>('POST', '/v1/tenants', {
    code,
    name: options.name ?? code,
  });
  printAside(`Created "${code}". The key of its user "admin" is shown this once.`);
  show(options, made, made.adminKey);
}

export async function change(api: ApiClient, code: string, act: 'suspend' | 'resume', options: Output): Promise<void> {
  const tenant = await api.call<Tenant>('POST', `${pathOf(code)}/${act}`, {});
  show(options, tenant, `"${code}" is ${stateOf(tenant)}.`);
}

function boundOf(name: string, text: string): number | null {
  if (/^none$/i.test(text)) return null;
  if (!/^\d{1,15}$/.test(text)) throw new CommandError(`${name}: give a whole number or "none", not "${text}"`);
  return Number(text);
}

export async function quotas(api: ApiClient, code: string, options: QuotaOptions): Promise<void> {
  const path = `${pathOf(code)}/quotas`;
  let view = await api.call<QuotaView>('GET', path);
  if (options.tokenPeriod !== undefined || BOUNDS.some((name) => options[name] !== undefined)) {
    const bounds = BOUNDS.map((name) => [
      name,
      options[name] === undefined ? view[name] : boundOf(name, options[name]),
    ]);
    const tokenPeriod = options.tokenPeriod?.toLowerCase() ?? view.tokenPeriod;
    view = await api.call<QuotaView>('PUT', path, { ...Object.fromEntries(bounds), tokenPeriod });
  }
  const used = { ...view.used, requestsPerMinute: null };
  const label = (name: string): string => (name === 'tokens' ? `tokens a ${view.tokenPeriod}` : name);
  const rows = BOUNDS.map((name) => [label(name), view[name] ?? 'none', used[name]]);
  show(options, view, table(['QUOTA', 'BOUND', 'USED'], rows));
}

export async function usage(api: ApiClient, options: UsageOptions): Promise<void> {
  const by = listed([options.by.toLowerCase()]);
  const items = await allOf<UsageRow>(api, '/v1/installation/usage', { by, from: options.from, to: options.to });
  const fields = [...(by as (keyof UsageRow)[]), 'calls', 'inputTokens', 'outputTokens'] as const;
  const rows = items.map((row) => [...fields.map((field) => row[field]), row.cost?.toFixed(4) ?? null]);
  const header = [...by.map((name) => name.toUpperCase()), 'CALLS', 'INPUT', 'OUTPUT', 'COST'];
  show(options, { items, next: null }, table(header, rows));
}

export async function recover(api: ApiClient, code: string, options: Options): Promise<void> {
  const { user, reason } = options;
  const made = await api.call<OutputOf<typeof recoverTenant>>('POST', `${pathOf(code)}/recover`, { user, reason });
  printAside(`"${made.user}" is an admin, with a new key that is shown this once. Earlier keys work until revoked.`);
  show(options, made, made.adminKey);
}

async function askForCode(code: string): Promise<string> {
  const warning = `This deletes all that "${code}" has, its runs and ledger too, for good`;
  if (!process.stdin.isTTY) throw new CommandError(`${warning}. To go on, add --confirm ${code}`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${warning}. Type its code to go on: `).catch(() => '');
  terminal.close();
  return answer.trim();
}

export async function remove(api: ApiClient, code: string, options: Options): Promise<void> {
  await api.call<Tenant>('GET', pathOf(code));
  const query = queryOf({ confirm: options.confirm ?? (await askForCode(code)) });
  const answer = await api.call<OutputOf<typeof deleteTenant>>('DELETE', `${pathOf(code)}?${query}`);
  const underWay = `"${code}" is being deleted. \`runledger tenants list\` shows it until that is done.`;
  show(options, answer, answer.deleted ? `Deleted "${code}".` : underWay);
}
