import { isObject, ownField, type JsonObject } from '#kernel';
import { payloadFault } from '#platform';
import type { AuditEntry } from '../../../contract/index.js';
import { READS_STREAM, USERS_STREAM, type LogRow } from './log-rows.js';

/** The fields of payloads that the log shows. Any other stays out, so a new kind of event can leak nothing. */
const SHOWN: Readonly<Record<string, readonly string[]>> = {
  TenantCreated: ['code', 'name'],
  UserDefined: ['name', 'email', 'identity'],
  SecretStored: ['origin', 'header'],
  IssuerRegistered: ['issuer', 'jwksUrl', 'speaksFor'],
  ModelProviderStored: ['baseUrl', 'api'],
  SiteConnected: ['url'],
  HubConnected: ['url'],
  DocumentStored: ['readers', 'dataSource'],
  DataSourceDefined: ['readers', 'url'],
  ChatCreated: ['agent', 'workflow'],
  HoldPlaced: ['reason', 'selection', 'labelNames'],
  ErasureOrdered: ['reason', 'labelNames', 'includeOthersRuns'],
  RetentionSet: ['days'],
  SignInDefined: ['issuer', 'createUsers', 'rolesClaim', 'roleMap', 'unmappedAsGroups'],
  PricesSet: ['models'],
  RunsRead: ['through'],
};
const OF_ANY_OTHER = ['reason'];

/** Facts that only the engine has a use for. */
const INTERNAL = new Set(['planDigest', 'revision', 'request']);

function fieldsOf(text: string | null): [string, JsonObject[string]][] {
  try {
    const parsed: unknown = JSON.parse(text ?? '{}');
    return isObject(parsed) ? Object.entries(parsed as JsonObject) : [];
  } catch {
    // One damaged row must not hide the rest of the log.
    return [['unreadable', true]];
  }
}

function detailsOf(row: LogRow): JsonObject {
  const facts = Object.fromEntries(fieldsOf(row.facts).filter(([name]) => !INTERNAL.has(name)));
  if (row.node !== null) Object.assign(facts, { node: row.node, step: row.step });
  if (row.payload === null) return facts;
  if (payloadFault(row)) return { ...facts, unreadable: true };
  const shown = ownField(SHOWN, row.type) ?? OF_ANY_OTHER;
  return { ...facts, ...Object.fromEntries(fieldsOf(row.payload).filter(([name]) => shown.includes(name))) };
}

function thingOf(stream: string, { user, runs }: JsonObject): Pick<AuditEntry, 'kind' | 'code'> {
  const [kind = '', ...rest] = stream.split('/');
  const [only] = Array.isArray(runs) && runs.length === 1 ? runs : [];
  if (kind === READS_STREAM) return { kind: 'run', code: typeof only === 'string' ? only : null };
  if (kind === USERS_STREAM) return { kind: 'user', code: typeof user === 'string' ? user : null };
  return { kind, code: rest.length > 0 ? rest.join('/') : null };
}

/** Its users are still named by their ids. */
export function entryOf(row: LogRow): AuditEntry {
  const { at, type, actor: actorId, stream, seq, hash } = row;
  const details = detailsOf(row);
  return { at, type, actor: null, actorId, ...thingOf(stream, details), details, stream, seq, hash };
}

export const usersIn = ({ actorId, kind, code }: AuditEntry): string[] =>
  [actorId, kind === 'user' ? code : null].filter((id) => id !== null);

export function withCodes(entry: AuditEntry, codes: ReadonlyMap<string, string | null>): AuditEntry {
  const { actorId, kind, code } = entry;
  const actor = actorId === null ? null : (codes.get(actorId) ?? null);
  return { ...entry, actor, code: kind === 'user' && code !== null ? (codes.get(code) ?? code) : code };
}
