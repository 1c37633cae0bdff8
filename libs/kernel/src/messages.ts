import { z } from 'zod';
import type { EventHeader } from './events.js';
import { Timestamp } from './fields.js';

export const TOPICS = ['agents', 'workflows', 'runs', 'run-requests', 'checkpoints'] as const;
export type Topic = (typeof TOPICS)[number];

/** Raised only for a change that a reader of the last version would misread. Adding a field is none. */
export const MESSAGE_VERSION = 1;

/** An event on its way to other contexts. That of a run has no `data`. */
export interface Message {
  topic: Topic;
  /** The header's type, except for RunRequested, which carries the header of the event that queued the run. */
  type: string;
  version: number;
  header: EventHeader;
  hash: string;
  data?: unknown;
  /** The request that waits until the message is applied. */
  request?: string;
  /** The X-Request-Id of the request that caused it, for the log. */
  requestId?: string;
  /** The span that caused it, as W3C Trace Context writes it. */
  traceparent?: string;
  /** Absent until the first restore, and higher after each. Sequence numbers may come again in a new generation. */
  generation?: number;
}

/** The messages that one consumer takes. Its name keys its stored positions, so it must not change. */
export interface Subscription {
  consumer: string;
  topic: Topic;
  types: readonly string[];
}

const Sha256 = z.string().regex(/^[\da-f]{64}$/);
const Fact = z.union([z.string(), z.number(), z.boolean(), z.null(), z.array(z.string())]);
const Stream = z.string().regex(/^[^\0]+$/);

const Header = z.looseObject({
  format: z.int(),
  tenant: z.uuid(),
  stream: Stream,
  seq: z.int32().min(1),
  type: z.string(),
  at: Timestamp,
  actor: z.string().nullable(),
  node: z.string().nullable(),
  step: z.int().nullable(),
  facts: z.record(z.string(), Fact),
  digest: Sha256.nullable(),
  previous: Sha256.nullable(),
});

const TYPE = /^runledger\.(\w+)\.v(\d+)$/;

/** A message as it stands in a topic: a CloudEvent 1.0 in structured mode. Every later version keeps these fields. */
export const CloudEvent = z.looseObject({
  specversion: z.literal('1.0'),
  id: z.string().min(1),
  source: z.string().min(1),
  type: z.string().regex(TYPE),
  subject: Stream,
  time: Timestamp,
  datacontenttype: z.literal('application/json'),
  runledgerrequest: z.uuid().optional(),
  runledgerrequestid: z.string().optional(),
  traceparent: z.string().optional(),
  data: z.looseObject({
    header: Header,
    hash: Sha256,
    generation: z.int().min(0).optional(),
    definition: z.unknown().optional(),
  }),
});
export type CloudEvent = z.infer<typeof CloudEvent>;

export function toCloudEvent(message: Message): CloudEvent {
  const { type, version, header, hash, data, request, requestId, traceparent, generation } = message;
  return {
    specversion: '1.0',
    id: type === header.type ? hash : `${hash}.${type}`,
    source: `/tenants/${header.tenant}`,
    type: `runledger.${type}.v${version}`,
    subject: header.stream,
    time: header.at,
    datacontenttype: 'application/json',
    runledgerrequest: request,
    runledgerrequestid: requestId,
    traceparent,
    data: { header: header as CloudEvent['data']['header'], hash, generation, definition: data },
  };
}

export function fromCloudEvent(topic: Topic, event: CloudEvent): Message {
  const { type: name, data, runledgerrequest: request, runledgerrequestid: requestId, traceparent } = event;
  const [, type = '', version] = TYPE.exec(name) ?? [];
  return {
    topic,
    type,
    version: Number(version),
    header: data.header,
    hash: data.hash,
    data: data.definition,
    request,
    requestId,
    traceparent,
    generation: data.generation,
  };
}
