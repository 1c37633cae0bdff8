import { hash, randomUUID } from 'node:crypto';
import type { EventHeader, Facts } from '#kernel';

export const HEADER_FORMAT = 1;

export interface StreamName {
  tenant: string;
  stream: string;
}

export interface Head {
  seq: number;
  hash: string | null;
}

export const EMPTY_HEAD: Head = { seq: 0, hash: null };

export interface NewEvent {
  type: string;
  actor?: string | undefined;
  node?: string | undefined;
  step?: number | undefined;
  facts?: Facts;
  data?: unknown;
}

/** An event as its row holds it. `facts` and `payload` are the very text that was hashed. */
export interface EventRow extends Omit<EventHeader, 'tenant' | 'stream' | 'facts' | 'previous'> {
  facts: string | null;
  salt: string | null;
  payload: string | null;
  hash: string;
}

export interface SealedEvent extends EventRow {
  header: string;
}

/** Selects an `EventRow` from either table of events. */
export const EVENT_COLUMNS = `format, seq, type, to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS at,
  actor, node, step, facts, encode(digest, 'hex') AS digest, salt, payload, encode(hash, 'hex') AS hash`;

const quote = JSON.stringify;
const sha256 = (text: string): string => hash('sha256', text, 'hex');

const quoteOrNull = (text: string | null): string => (text === null ? 'null' : quote(text));
const streamFields = ({ stream, tenant }: StreamName): string => `"stream":${quote(stream)},"tenant":${quote(tenant)}`;

/** RFC 8785 for this one shape: keys in order, no space. Written out, because it runs for every event. All but `row` is JSON already. */
function encodeHeader(
  row: Omit<EventRow, 'hash'>,
  at: string,
  digest: string,
  previous: string,
  stream: string,
): string {
  return (
    `{"actor":${quoteOrNull(row.actor)},"at":${at},"digest":${digest},"facts":${row.facts ?? '{}'},` +
    `"format":${row.format},"node":${quoteOrNull(row.node)},"previous":${previous},"seq":${row.seq},` +
    `"step":${typeof row.step === 'number' ? row.step : quote(row.step)},${stream},"type":${quote(row.type)}}`
  );
}

function encodeFacts(facts: Facts): string {
  const keys = Object.keys(facts);
  // A list of keys takes JSON.stringify off its fast path.
  return keys.every((key, index) => (keys[index - 1] ?? '') < key) ? quote(facts) : quote(facts, keys.sort());
}

const quoteHex = (hex: string | null): string => (hex === null ? 'null' : `"${hex}"`);

/** Gives the function that seals the next event of a stream at this time. */
export function sealerFrom(name: StreamName, head: Head, at: string): (event: NewEvent) => SealedEvent {
  const [quotedAt, stream] = [quote(at), streamFields(name)];
  let last = head;
  return (event) => {
    const payload = event.data === undefined ? null : quote(event.data);
    // The salt goes with the payload at erasure, so that the digest then confirms no guess.
    const salt = payload === null ? null : randomUUID();
    const row: SealedEvent = {
      format: HEADER_FORMAT,
      seq: last.seq + 1,
      type: event.type,
      at,
      actor: event.actor ?? null,
      node: event.node ?? null,
      step: event.step ?? null,
      facts: event.facts ? encodeFacts(event.facts) : null,
      digest: payload === null || salt === null ? null : sha256(salt + payload),
      salt,
      payload,
      header: '',
      hash: '',
    };
    row.header = encodeHeader(row, quotedAt, quoteHex(row.digest), quoteHex(last.hash), stream);
    row.hash = sha256(row.header);
    return (last = row);
  };
}

export const seal = (name: StreamName, head: Head, event: NewEvent, at: string): SealedEvent =>
  sealerFrom(name, head, at)(event);

export interface ChainFault {
  seq: number;
  node: string | null;
  reason: string;
}

export function payloadFault({ digest, salt, payload }: EventRow): string | undefined {
  if (payload === null) return digest === null ? undefined : 'its payload is missing';
  return salt !== null && sha256(salt + payload) === digest ? undefined : 'its payload does not match its digest';
}

/** The event that explains why the payloads before it are gone. */
export const RUN_ERASED = 'RunErased';

export const isErased = (rows: readonly Pick<EventRow, 'type'>[]): boolean => rows.at(-1)?.type === RUN_ERASED;

/** In a stream other than a run's: explains why the payloads of the earlier `events` in its facts are gone. */
export const PAYLOADS_ERASED = 'PayloadsErased';

/** The sequence numbers that the PayloadsErased events among these rows name. */
export function erasedPayloadsIn(rows: readonly Pick<EventRow, 'type' | 'seq' | 'facts'>[]): Set<number> {
  const named = ({ seq, facts }: Pick<EventRow, 'seq' | 'facts'>): number[] => {
    // Not parsed as JSON: the header is not checked yet, and may hold anything.
    const list = /"events":\[(.*?)]/.exec(facts ?? '')?.[1] ?? '';
    return (list.match(/\d+/g) ?? []).map(Number).filter((earlier) => earlier < seq);
  };
  return new Set(rows.filter(({ type }) => type === PAYLOADS_ERASED).flatMap(named));
}

/**
 * The first place where a stream's rows, in order, differ from what was sealed after `from` and up to `head`.
 * A check by pages gives `explained` for the whole stream, since the explanation may stand on a later page.
 */
export function findChainFault(
  name: StreamName,
  rows: readonly EventRow[],
  head: Head,
  from = EMPTY_HEAD,
  explained: ReadonlySet<number> = erasedPayloadsIn(rows),
): ChainFault | undefined {
  const missing = (seq: number): ChainFault => ({ seq, node: null, reason: `Event ${seq} is missing` });
  const erased = isErased(rows);
  const stream = streamFields(name);
  let last = from;
  for (const row of rows) {
    if (row.seq !== last.seq + 1) return missing(last.seq + 1);
    const sealed = sha256(encodeHeader(row, quote(row.at), quote(row.digest), quote(last.hash), stream)) === row.hash;
    const gone = row.payload === null && (erased || explained.has(row.seq));
    const fault = !sealed ? 'its header does not match its hash' : gone ? undefined : payloadFault(row);
    if (fault) return { seq: row.seq, node: row.node, reason: `Event ${row.seq} was changed or moved: ${fault}` };
    last = row;
  }
  if (last.seq < head.seq) return missing(last.seq + 1);
  if (last.hash === head.hash) return undefined;
  const seq = last.seq > head.seq ? head.seq + 1 : head.seq;
  return { seq, node: null, reason: `The events from ${seq} on do not match the recorded head of their stream` };
}
