import { Injectable } from '@nestjs/common';
import { readableDocuments } from '#contract/retrieval';
import { distinct, notFound, RunledgerError, type User } from '#kernel';
import { Database, isErased, Questions } from '#platform';
import { ENGINE_REVISION } from '../../domain/decide.js';
import type { RunEvent, RunStarted } from '../../domain/events.js';
import { drawnOn } from '../../domain/origins/fork.js';
import type { Exchange } from '../../domain/origins/recording.js';
import { readChain, type Chain } from '../proof/run-chain.js';
import { toEvent } from '../run-rows.js';

export type Past = [RunStarted, ...RunEvent[]];

/** A run's events, if they can be built on. */
export function pastOf({ rows, fault }: Chain): Past {
  if (fault) throw new RunledgerError('tampered', `The run's ledger cannot be trusted. ${fault.reason}`);
  if (isErased(rows)) throw new RunledgerError('erased', 'The run has been erased');
  const events = rows.map(toEvent) as Past;
  if (events[0].facts.revision > ENGINE_REVISION)
    throw new RunledgerError('conflict', 'A later release of Runledger made this run');
  return events;
}

/** The runs that forks and retries go back to. Access to them is for the caller to check. */
@Injectable()
export class Origins {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
  ) {}

  async read(tenant: string, id: string): Promise<Past> {
    const chain = await this.db.inTenant({ tenant }, (tx) => readChain(tx, id));
    if (!chain) throw notFound('run', id);
    return pastOf(chain);
  }

  /** The documents behind these answers that the user can no longer read. */
  async unreadable(tenant: string, user: User, exchanges: readonly Exchange[]): Promise<string[]> {
    const { documents, turns } = drawnOn(exchanges);
    const sql =
      'SELECT DISTINCT unnest(documents) AS code FROM execution.chat_turns WHERE tenant = $1 AND run = ANY ($2)';
    const recalled =
      turns.length > 0
        ? await this.db.inTenant({ tenant }, (tx) => tx.query<{ code: string }>(sql, [tenant, turns]))
        : [];
    const codes = distinct([...documents, ...recalled.map(({ code }) => code)]);
    if (codes.length === 0) return [];
    const found = await this.questions.ask(readableDocuments, { tenant, user, codes });
    const readable = new Set(found.map(({ document }) => document));
    return codes.filter((code) => !readable.has(code));
  }

  async requireReadable(tenant: string, user: User, exchanges: readonly Exchange[]): Promise<void> {
    const [first, ...others] = await this.unreadable(tenant, user, exchanges);
    if (first === undefined) return;
    const more = others.length > 0 ? ` and ${others.length} more` : '';
    throw new RunledgerError(
      'forbidden',
      `The steps to be reused drew on the document "${first}"${more}, which "${user.code}" can no longer read`,
    );
  }
}
