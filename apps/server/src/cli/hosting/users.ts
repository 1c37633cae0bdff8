import type { Identity, Key, UserView } from '#contract/identity';
import { CommandError, unless, type ApiClient } from '../api-client.js';
import { listed } from '../options.js';
import { allOf } from '../pages.js';
import { printAside, show, table, type Output } from '../terminal.js';

export type UserOptions = Output & { roles?: string[] } & Partial<Record<'name' | 'email' | keyof Identity, string>>;
export type KeyOptions = Output & { name?: string; expiresAt?: string; permissions?: string[] };

const pathOf = (code: string): string => `/v1/users/${encodeURIComponent(code)}`;

function userTable(users: UserView[]): string {
  const row = ({ code, disabled, roles, email, name }: UserView) => [
    code,
    disabled ? 'disabled' : 'active',
    roles.join() || null,
    email,
    name,
  ];
  return table(['CODE', 'STATE', 'ROLES', 'EMAIL', 'NAME'], users.map(row));
}

export async function list(api: ApiClient, options: Output): Promise<void> {
  const items = await allOf<UserView>(api, '/v1/users');
  show(options, { items, next: null }, userTable(items));
}

function identityOf({ issuer, subject }: UserOptions, before: UserView | undefined): Identity | null | undefined {
  if (issuer && subject) return { issuer, subject };
  if (subject !== undefined || issuer) throw new CommandError('Give --issuer and --subject together');
  return issuer === '' ? null : before?.identity;
}

export async function put(api: ApiClient, code: string, options: UserOptions): Promise<void> {
  const before = await api.call<UserView>('GET', pathOf(code)).catch(unless(404));
  const fields = {
    name: options.name ?? before?.name ?? code,
    roles: options.roles ? listed(options.roles) : (before?.roles ?? []),
    email: options.email === '' ? null : (options.email ?? before?.email),
    identity: identityOf(options, before),
  };
  const user = await api.call<UserView>('PUT', pathOf(code), fields, { 'if-match': `"${before?.version ?? 0}"` });
  show(options, user, userTable([user]));
}

export async function change(api: ApiClient, code: string, act: 'disable' | 'enable', options: Output): Promise<void> {
  const user = await api.call<UserView>('POST', `${pathOf(code)}/${act}`, {});
  show(options, user, userTable([user]));
}

export async function remove(api: ApiClient, code: string, options: Output): Promise<void> {
  show(options, await api.call('DELETE', pathOf(code)), `Deleted "${code}".`);
}

export async function listKeys(api: ApiClient, code: string, options: Output): Promise<void> {
  const items = await allOf<Key>(api, `${pathOf(code)}/keys`);
  const rows = items.map((key) => [
    key.id,
    key.createdAt,
    key.expiresAt,
    key.lastUsedAt,
    key.permissions?.join() ?? 'all',
    key.name,
  ]);
  show(options, { items, next: null }, table(['ID', 'CREATED', 'EXPIRES', 'LAST USED', 'PERMISSIONS', 'NAME'], rows));
}

export async function issueKey(api: ApiClient, code: string, options: KeyOptions): Promise<void> {
  const made = await api.call<Key & { key: string }>('POST', `${pathOf(code)}/keys`, {
    name: options.name,
    expiresAt: options.expiresAt?.replace(/^\d{4}-\d\d-\d\d$/, '$&T00:00:00Z'),
    permissions: options.permissions && listed(options.permissions),
  });
  printAside(`The key ${made.id} is shown this once.`);
  show(options, made, made.key);
}

export async function revokeKey(api: ApiClient, code: string, id: string, options: Output): Promise<void> {
  show(options, await api.call('DELETE', `${pathOf(code)}/keys/${encodeURIComponent(id)}`), `Revoked ${id}.`);
}
