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
  /** Where other contexts get the event, with its data. Without one it stays in the ledger. */
  topic?: 'agents' | 'workflows' | 'checkpoints';
}

export function defineEvent<S extends z.ZodType>(event: EventType<S>): EventType<S> {
  return event;
}
