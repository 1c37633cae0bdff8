import { randomUUID } from 'node:crypto';
import type { CallEffect } from '../../domain/effects.js';
import type { Outcome } from '../../domain/events.js';
import { spendingOf, sumOf, type Spending } from '../../domain/spending.js';
import type { ChatHistory } from '../../infra/chats/chat-history.js';
import { estimatedTokens } from '../../infra/models/model-call.js';
import type { Models } from '../../infra/models/models.js';

/** A server may refuse a feature or two before it answers. */
const ATTEMPTS = 4;

/** One backtest's calls to models. They are made one at a time, each capped by what is left of the budget. */
export class LiveModels {
  calls = 0;
  tokens = 0;
  /** As the servers reported it, by model. */
  readonly spendings = new Map<string, Spending>();

  constructor(
    private readonly models: Models,
    private readonly history: ChatHistory,
    private readonly tenant: string,
    private readonly budget: number,
    private readonly signal: AbortSignal,
  ) {}

  /** The reply, or why there is none. Undefined for all that is never live. */
  async answer({ request: asked, passages }: CallEffect): Promise<Outcome | string | undefined> {
    if (asked.type !== 'ModelRequested' || this.budget === 0) return undefined;
    const { tenant, signal } = this;
    const { request } = await this.history.expand(tenant, asked.data);
    const sent = estimatedTokens(request);
    for (let attempt = 1; ; attempt++) {
      const left = this.budget - this.tokens - sent;
      if (left < 1) return 'The token budget is used up';
      const sending = { tenant, signal, idempotencyKey: randomUUID(), maySend: () => true };
      const outcome = await this.models.tryOut(request, passages, sending, left);
      this.calls++;
      this.note(spendingOf(outcome.facts));
      const { inputTokens, outputTokens } = outcome.facts ?? {};
      if (outcome.type === 'ModelReplied') {
        const said = { messages: [{ role: 'assistant' as const, content: JSON.stringify(outcome.data) }] };
        this.tokens += (inputTokens ?? sent) + (outputTokens ?? Math.min(estimatedTokens(said), left));
        return outcome;
      }
      const isRefusal = outcome.data.retryAfterMs === 0;
      // A failed call may have been billed, and must not be free to repeat for ever.
      this.tokens += (inputTokens ?? (isRefusal ? 0 : sent)) + (outputTokens ?? 0);
      if (!isRefusal || attempt === ATTEMPTS) return outcome.data.message;
    }
  }

  private note(spent: Spending | undefined): void {
    if (spent) this.spendings.set(spent.model, sumOf(spent, this.spendings.get(spent.model)));
  }
}
