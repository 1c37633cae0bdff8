import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EVENT_COLUMNS, payloadFault, type EventRow, type Transaction } from '#platform';
import { answerText, messageText } from '../../contract/index.js';
import type { Texts } from '../../domain/chats/turns.js';
import { resolversFor } from '../event-pages.js';
import { toEvent } from '../run-rows.js';
import { turnDigestOf } from '../../proof/stored-forms.js';

type Row = EventRow & { run: string };
type Completed = Texts & { is: 'completed'; digest: string };

export type TurnText = Completed | { is: 'unanswered'; input: string } | { is: 'gone' | 'tampered' };

/** Reads a turn's texts from its run's first and last events. They are kept nowhere else, so they go with the run. */
@Injectable()
export class TurnTexts {
  // An agent's loop sends the same history with each request, and an output can refer to a long run's every event.
  private readonly recent = new LRUCache<string, Completed>({
    maxSize: 8 * 1024 * 1024,
    sizeCalculation: ({ input, output }) => input.length + output.length + 256,
    ttl: 30_000,
    ttlAutopurge: true,
  });

  /** The user's message alone, which spares working out the answer. */
  async messageOf(tx: Transaction, run: string): Promise<string | undefined> {
    const sql = `SELECT ${EVENT_COLUMNS} FROM execution.events WHERE tenant = $1 AND run = $2 AND seq = 1`;
    const [first] = await tx.query<EventRow>(sql, [tx.tenant, run]);
    if (!first?.salt || first.payload === null || payloadFault(first)) return undefined;
    const start = toEvent(first);
    return start.type === 'RunStarted' ? messageText(start.data.input, start.data.messageVariable) : undefined;
  }

  async of(tx: Transaction, run: string): Promise<TurnText> {
    const own = `SELECT run, ${EVENT_COLUMNS} FROM execution.events WHERE tenant = $1 AND run = $2`;
    const rows = await tx.query<Row>(`(${own} AND seq = 1) UNION ALL (${own} ORDER BY seq DESC LIMIT 1)`, [
      tx.tenant,
      run,
    ]);
    const [first, last] = rows.toSorted((a, b) => a.seq - b.seq);
    if (!first?.salt || !last || rows.some(({ payload, digest }) => payload === null && digest !== null))
      return { is: 'gone' };
    if (rows.some(payloadFault)) return { is: 'tampered' };
    const key = `${run} ${last.hash}`;
    const known = this.recent.get(key);
    if (known) return known;

    const [start, end] = [toEvent(first), toEvent(last)];
    if (start.type !== 'RunStarted') return { is: 'tampered' };
    const input = messageText(start.data.input, start.data.messageVariable);
    if (end.type !== 'RunCompleted') return { is: 'unanswered', input };
    const resolve = (await resolversFor(tx, [first, last]))(run);
    let output: string;
    try {
      output = answerText(end.data ? resolve(end.data.output) : null);
    } catch {
      return { is: 'tampered' };
    }
    const digest = turnDigestOf({ input, output, salt: first.salt });
    const text: Completed = { is: 'completed', input, output, digest };
    this.recent.set(key, text);
    return text;
  }
}
