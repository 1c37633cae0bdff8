import { Injectable } from '@nestjs/common';
import { NIL, validate as isUuid } from 'uuid';
import { invalid, RunledgerError, type Caller, type Download, type InputOf, type Page } from '#kernel';
import { Clock, Database, Handles } from '#platform';
import {
  AUDIT_FORMATS,
  endOfMoment,
  exportAuditLog,
  listAuditLog,
  type AuditEntry,
  type AuditFilter,
} from '../../../contract/index.js';
import { CSV_HEADING, csvLines } from './csv.js';
import { entryOf, usersIn, withCodes } from './entries.js';
import { cursorOf, placeOf, readLogRows, type LogQuery } from './log-rows.js';
import { UserCodes } from './user-codes.js';

const EXPORT_BATCH = 500;

const jsonLines = (entries: readonly AuditEntry[]): string =>
  entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');

/** The log has no table of its own: it is the ledger, read in time order. */
@Injectable()
export class AuditLog {
  constructor(
    private readonly db: Database,
    private readonly users: UserCodes,
    private readonly clock: Clock,
  ) {}

  @Handles(listAuditLog)
  async list({ tenant }: Caller, { limit, after, ...filter }: InputOf<typeof listAuditLog>): Promise<Page<AuditEntry>> {
    const range = { order: 'DESC', after: after === undefined ? undefined : placeOf(after), limit: limit + 1 } as const;
    const entries = await this.entries(tenant, { ...(await this.queryOf(tenant, filter)), ...range }, new Map());
    const last = entries.length > limit ? entries[limit - 1] : undefined;
    return { items: entries.slice(0, limit), next: last ? cursorOf(last) : null };
  }

  @Handles(exportAuditLog)
  async export(
    { tenant }: Caller,
    { format, ...filter }: InputOf<typeof exportAuditLog>,
    gone: AbortSignal,
  ): Promise<Download> {
    const query = await this.queryOf(tenant, filter);
    // It must end, however busy the tenant is.
    const before = new Date(Math.min(query.before?.getTime() ?? Infinity, this.clock.now() + 1000));
    const pieces = this.lines(tenant, { ...query, before, order: 'ASC', limit: EXPORT_BATCH }, format, gone);
    return { name: `audit-log.${format}`, mediaType: AUDIT_FORMATS[format], pieces };
  }

  private async *lines(
    tenant: string,
    query: LogQuery,
    format: keyof typeof AUDIT_FORMATS,
    gone: AbortSignal,
  ): AsyncGenerator<string> {
    const codes = new Map<string, string | null>();
    if (format === 'csv') yield CSV_HEADING;
    for (let after: AuditEntry | undefined; !gone.aborted;) {
      const entries = await this.entries(tenant, { ...query, after }, codes);
      yield format === 'csv' ? csvLines(entries) : jsonLines(entries);
      if (entries.length < query.limit) return;
      after = entries.at(-1);
    }
    throw new RunledgerError('unavailable', 'The export was broken off');
  }

  private async entries(tenant: string, query: LogQuery, codes: Map<string, string | null>): Promise<AuditEntry[]> {
    const entries = (await this.db.inTenant({ tenant }, (tx) => readLogRows(tx, query))).map(entryOf);
    await this.users.learn(tenant, entries.flatMap(usersIn), codes);
    return entries.map((entry) => withCodes(entry, codes));
  }

  private async queryOf(tenant: string, filter: AuditFilter): Promise<Omit<LogQuery, 'order' | 'limit'>> {
    const { actor, type, kind, code, run, from, to } = filter;
    if (code !== undefined && kind === undefined)
      throw invalid([{ code: 'invalid-field', field: 'code', message: 'code: give the kind of thing too' }]);
    const query = {
      actors: actor === undefined ? undefined : await this.users.idsOf(tenant, actor),
      type,
      kind,
      run: run?.toLowerCase(),
      from: from === undefined ? undefined : new Date(from),
      before: to === undefined ? undefined : new Date(endOfMoment(to)),
    };
    if (code === undefined) return query;
    if (kind === 'user') return { ...query, users: await this.users.idsOf(tenant, code) };
    if (kind !== 'run') return { ...query, code };
    const id = code.toLowerCase();
    return { ...query, run: isUuid(id) && (query.run ?? id) === id ? id : NIL };
  }
}
