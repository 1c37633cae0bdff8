import { RunledgerError } from '#kernel';
import type { Transaction } from '#platform';
import { EVENT_COLUMNS, type EventRow } from '#platform/chain';

// The predicates of the log's partial indexes, word for word. A migration must not change with the code, so it has its own
// copies, and log-rows.spec.ts compares the two.
const ALWAYS = `at > '-infinity'`;
const READ_OF_ONE = `type = 'RunsRead' AND length(facts) < 64`;
/** Not what a retry copied, nor the start of a child run or of a retry, which only bear their user's name. */
const BY_HAND = `(actor IS NOT NULL OR type = 'RunErased') AND coalesce(facts, '') NOT LIKE '%"copied":true%'
  AND (seq > 1 OR facts NOT LIKE '%"parent":%' AND facts NOT LIKE '%"retryOf":%' AND facts NOT LIKE '%"trigger":%')`;

/** The log shows nothing of a definition's payload, nor of any that is this large. */
const SMALL_PAYLOAD = `octet_length(payload) < 262144 AND stream NOT LIKE 'workflow/%' AND stream NOT LIKE 'agent/%'`;

/** These would crowd out all else, so they are shown only to who asks for their type or kind. */
const NO_ROUTINE = `(type <> 'CheckpointSigned' OR actor IS NOT NULL)`;

export const USERS_STREAM = 'users';
export const READS_STREAM = 'reads';

export type LogRow = EventRow & { stream: string };
export type Place = Pick<LogRow, 'at' | 'stream' | 'seq'>;

export interface LogQuery {
  actors?: string[];
  type?: string;
  kind?: string;
  code?: string;
  /** With the kind `user`, in place of the code. */
  users?: string[];
  run?: string;
  from?: Date;
  before?: Date;
  order: 'ASC' | 'DESC';
  after?: Place;
  limit: number;
}

export const cursorOf = ({ at, seq, stream }: Place): string =>
  `${Date.parse(at)}.${seq}.${Buffer.from(stream).toString('base64url')}`;

export function placeOf(cursor: string): Place {
  const [ms, seq, encoded = ''] = cursor.split('.');
  const stream = Buffer.from(encoded, 'base64url').toString();
  if (stream.includes('\0')) throw new RunledgerError('invalid', 'after: must be the `next` of the page before');
  return { at: new Date(Number(ms)).toISOString(), seq: Number(seq), stream };
}

type Bind = (value: unknown) => string;

function sharedConditions({ actors, type, from, before, order, after }: LogQuery, bind: Bind): string[] {
  const onward = order === 'ASC' ? '>' : '<';
  return [
    'tenant = $1',
    // Only an equality reads the index in order.
    actors && (actors.length === 1 ? `actor = ${bind(actors[0])}` : `actor = ANY (${bind(actors)})`),
    type && `type = ${bind(type)}`,
    from && `at >= ${bind(from)}`,
    before && `at < ${bind(before)}`,
    after && `at ${onward}= ${bind(after.at)}`,
    after && `(at, stream, seq) ${onward} (${bind(after.at)}, ${bind(after.stream)}, ${bind(after.seq)})`,
  ].filter((condition) => typeof condition === 'string');
}

function ofThing({ type, kind, code, users }: LogQuery, bind: Bind): string {
  if (kind === undefined) return type === undefined ? `${ALWAYS} AND ${NO_ROUTINE}` : ALWAYS;
  if (kind === 'user') {
    const named = users && ` AND facts LIKE ANY (${bind(users.map((id) => `%"user":"${id}"%`))})`;
    return `${ALWAYS} AND stream = '${USERS_STREAM}'${named ?? ''}`;
  }
  if (code !== undefined) return `${ALWAYS} AND stream = ${bind(`${kind}/${code}`)}`;
  const prefix = kind === 'run' ? READS_STREAM : kind;
  return `${ALWAYS} AND stream >= ${bind(prefix)} AND stream < ${bind(`${prefix}0`)}
    AND (stream = ${bind(prefix)} OR stream >= ${bind(`${prefix}/`)})`;
}

/** The next events of both tables, merged. Each part is read from an index, up to the limit. */
export function readLogRows(tx: Transaction, query: LogQuery): Promise<LogRow[]> {
  const { kind, run, order, limit } = query;
  const parameters: unknown[] = [tx.tenant];
  const bind: Bind = (value) => `$${parameters.push(value)}`;
  const shared = sharedConditions(query, bind).join(' AND ');
  const first = `ORDER BY e.at ${order}, stream ${order}, seq ${order} LIMIT ${bind(limit)}`;
  const part = (table: string, shown: string, condition: string): string =>
    `(SELECT stream, seq, format, type, at, actor, node, step, facts, digest, hash, salt,
        CASE WHEN ${shown} THEN payload END AS payload FROM ${table} e WHERE ${shared} AND ${condition} ${first})`;

  const thing = ofThing(query, bind);
  const naming =
    run === undefined
      ? ['true']
      : [
          `${READ_OF_ONE} AND facts = ${bind(JSON.stringify({ runs: [run] }))}`,
          `facts LIKE '%"run%' AND NOT (${READ_OF_ONE}) AND strpos(facts, ${bind(run)}) > 0`,
        ];
  const parts = naming.map((condition) => part('platform.events', SMALL_PAYLOAD, `${thing} AND ${condition}`));
  if (kind === undefined || kind === 'run') {
    const table = `(SELECT *, ('run/' || run) COLLATE "C" AS stream FROM execution.events)`;
    parts.push(part(table, 'false', run === undefined ? BY_HAND : `${BY_HAND} AND run = ${bind(run)}`));
    if (run !== undefined) {
      const copies = `ARRAY(SELECT id FROM execution.runs WHERE tenant = $1 AND origin = ${bind(run)})`;
      parts.push(part(table, 'false', `${BY_HAND} AND run = ANY (${copies}) AND (seq = 1 OR type = 'RunRetried')`));
    }
  }
  return tx.query(`SELECT stream, ${EVENT_COLUMNS} FROM (${parts.join(' UNION ALL ')}) e ${first}`, parameters);
}
