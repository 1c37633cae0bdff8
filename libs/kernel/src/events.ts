import type { z } from 'zod';

/** What outlives erasure. No content belongs here. */
export type Facts = Readonly<Record<string, string | number | boolean | null | readonly string[] | undefined>>;

/** The hashed part of an event. docs/architecture.md gives its canonical encoding. */
export interface EventHeader {
  format: number;
  tenant: string;
  stream: string;
  seq: number;
  type: string;
  at: string;
  actor: string | null;
  node: string | null;
  step: number | null;
  facts: Facts;
  /** The salted SHA-256 of the payload; null when the event has none. */
  digest: string | null;
  /** The SHA-256 of the header before; null for the first. */
  previous: string | null;
}

/** A kind of change to something other than a run. */
export interface EventType<S extends z.ZodType = z.ZodType> {
  type: string;
  data: S;
  /** Whether other contexts get the event, with its data. */
  published?: boolean;
}

export function defineEvent<S extends z.ZodType>(event: EventType<S>): EventType<S> {
  return event;
}

/** An event on its way to other contexts. That of a run has no `data`. */
export interface Message {
  header: EventHeader;
  hash: string;
  data?: unknown;
  /** The request that waits until the message is applied. */
  request?: string;
}

/** The messages that one consumer applies. Its name keys its stored positions, so it must not change. */
export interface Subscription {
  consumer: string;
  types: readonly string[];
}
