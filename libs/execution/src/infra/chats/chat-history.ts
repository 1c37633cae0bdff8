import { Injectable } from '@nestjs/common';
import { currentUser } from '#contract/identity';
import { readableDocuments } from '#contract/retrieval';
import { distinct, RunledgerError } from '#kernel';
import { Database, Questions } from '#platform';
import { withinDocumentLimit, withinLengthLimit, withTurns, type Texts } from '../../domain/chats/turns.js';
import { failed } from '../../domain/effects.js';
import type { ModelRequest, Outcome, TurnRef } from '../../domain/events.js';
import type { Attempt } from '../effects/attempt.js';
import { isWithinTurn, lastCompletedTurns, requireChat } from './chat-rows.js';
import { TurnTexts } from './turn-texts.js';

/** Chooses the turns that a node sees, and puts their texts into its requests. */
@Injectable()
export class ChatHistory {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
    private readonly texts: TurnTexts,
  ) {}

  async load(named: string, { tenant, state }: Attempt): Promise<Outcome> {
    const { actor, facts } = state.start;
    const { chat, mayRead, completed } = await this.db.inTenant({ tenant }, async (tx) => {
      const { id: chat } = await requireChat(tx, actor, named);
      // A child that queued behind its parent would never begin, so it shares the parent's turn.
      const mayRead =
        state.turn?.chat === chat || (facts.parent !== undefined && (await isWithinTurn(tx, facts.parent, chat)));
      return { chat, mayRead, completed: mayRead ? await lastCompletedTurns(tx, chat) : [] };
    });
    if (!mayRead) {
      // Two runs that each held one chat and waited for the other's would wait for ever.
      if (state.turn)
        return failed(
          'other-chat',
          `The run is a turn of the chat ${state.turn.chat}, and cannot be one of ${chat} too`,
        );
      return { type: 'TurnQueued', facts: { chat } };
    }

    const runs = await this.stillReadable(tenant, actor, withinDocumentLimit(completed));
    const read: (TurnRef & Texts)[] = [];
    await this.db.inTenant({ tenant }, async (tx) => {
      for (const run of runs) {
        const text = await this.texts.of(tx, run);
        if (text.is === 'completed') read.push({ run, ...text });
      }
    });
    const turns = withinLengthLimit(read)
      .map(({ run, digest }) => ({ run, digest }))
      .reverse();
    return { type: 'HistoryLoaded', facts: { runs: turns.map(({ run }) => run) }, data: { turns } };
  }

  /** The request as a model gets it, and the turns that it lacks because their texts have gone since. */
  async expand(
    tenant: string,
    { history, ...request }: ModelRequest<string>,
  ): Promise<{ request: ModelRequest<string>; missing: string[] }> {
    const missing: string[] = [];
    if (!history) return { request, missing };
    const turns: Texts[] = [];
    await this.db.inTenant({ tenant }, async (tx) => {
      for (const { run, digest } of history) {
        const text = await this.texts.of(tx, run);
        if (text.is === 'gone') missing.push(run);
        else if (text.is === 'completed' && text.digest === digest) turns.push(text);
        else throw new RunledgerError('tampered', `The run ${run}, a turn of the chat's history, has been changed`);
      }
    });
    return { request: { ...request, messages: withTurns(request.messages, turns) }, missing };
  }

  private async stillReadable(
    tenant: string,
    id: string,
    turns: { run: string; documents: string[] }[],
  ): Promise<string[]> {
    const codes = distinct(turns.flatMap(({ documents }) => documents));
    const user = codes.length > 0 ? await this.questions.ask(currentUser, { tenant, id }) : undefined;
    const found = user ? await this.questions.ask(readableDocuments, { tenant, user, codes }) : [];
    const readable = new Set(found.map(({ document }) => document));
    return turns.filter(({ documents }) => documents.every((code) => readable.has(code))).map(({ run }) => run);
  }
}
