import { HEADER_FORMAT, type SealedEvent } from '#platform';
import type { Commit } from './commit.js';

export interface AppendAnswer {
  /** Entries, counted from 1. */
  refused: number[];
  /** By tenant. */
  stamps: Record<string, string> | null;
}

// The driver escapes each element of an array, which costs more than hashing the events. These need no escapes.
const numbers = (values: (number | string)[]): string => `{${values.join()}}`;
/** For JSON, hexadecimal digits and the names of types, which hold no line break. An empty line is null. */
const lines = (values: (string | null)[]): string => values.join('\n');

/** Gathers the arguments of `execution.append`. */
export class AppendCall {
  private readonly entries: Commit['entry'][] = [];
  private readonly events: SealedEvent[] = [];
  private readonly eventEntries: number[] = [];
  private readonly messages: string[] = [];
  private readonly messageEntries: number[] = [];

  /** Gives the entry's number. */
  add(entry: Commit['entry'], events: SealedEvent[], messages: string[]): number {
    const n = this.entries.push(entry);
    for (const event of events) {
      this.events.push(event);
      this.eventEntries.push(n);
    }
    for (const message of messages) {
      this.messages.push(message);
      this.messageEntries.push(n);
    }
    return n;
  }

  get arguments(): unknown[] {
    const { events } = this;
    return [
      JSON.stringify(this.entries),
      HEADER_FORMAT,
      numbers(this.eventEntries),
      numbers(events.map(({ seq }) => seq)),
      numbers(events.map(({ step }) => step ?? 'NULL')),
      events.map(({ actor }) => actor),
      events.map(({ node }) => node),
      lines(events.map(({ type }) => type)),
      lines(events.map(({ facts }) => facts)),
      lines(events.map(({ digest }) => digest)),
      lines(events.map(({ salt }) => salt)),
      lines(events.map(({ payload }) => payload)),
      lines(events.map(({ hash }) => hash)),
      numbers(this.messageEntries),
      lines(this.messages),
    ];
  }
}
