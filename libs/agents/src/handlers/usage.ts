import { Injectable } from '@nestjs/common';
import { notFound, type ByCode, type Caller, type Message } from '#kernel';
import { Consumes, Database, Handles, type Transaction } from '#platform';
import { builtIn, getAgentUsage, type AgentUsage } from '../contract/index.js';
import { keepRecountCurrent } from '../infra/recount.js';
import { addUsage, USAGE_CONSUMER } from '../infra/usage-totals.js';

@Injectable()
export class UsageHandlers {
  constructor(private readonly db: Database) {}

  @Consumes({ consumer: USAGE_CONSUMER, topic: 'runs', types: ['RunCompleted', 'RunFailed', 'RunCancelled'] })
  async add(tx: Transaction, messages: Message[]): Promise<void> {
    const headers = messages.map(({ header }) => header);
    await addUsage(tx, 'agents.usage', headers);
    await keepRecountCurrent(tx, headers);
  }

  @Handles(getAgentUsage)
  async get(caller: Caller, { code }: ByCode): Promise<AgentUsage> {
    // The driver gives a bigint as text. An agent that has not run gives nulls, which Number() reads as 0.
    type Totals = Record<'completed' | 'failed' | 'cancelled' | 'input_tokens' | 'output_tokens', string | null>;
    const [row] = await this.db.inTenant(caller, (tx) =>
      tx.query<Totals>(
        `SELECT completed, failed, cancelled, input_tokens, output_tokens
         FROM (SELECT WHERE $3 OR EXISTS (SELECT FROM agents.agents WHERE tenant = $1 AND code = $2)) known
         LEFT JOIN agents.usage ON tenant = $1 AND agent = $2`,
        [tx.tenant, code, builtIn(code) !== undefined],
      ),
    );
    if (!row) throw notFound('agent', code);
    return {
      agent: code,
      runs: { completed: Number(row.completed), failed: Number(row.failed), cancelled: Number(row.cancelled) },
      inputTokens: Number(row.input_tokens),
      outputTokens: Number(row.output_tokens),
    };
  }
}
