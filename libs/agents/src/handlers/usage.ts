import { Injectable } from '@nestjs/common';
import { notFound, type ByCode, type Caller, type Message } from '#kernel';
import { Consumes, Database, Handles, type Transaction } from '#platform';
import { getAgentUsage, type AgentUsage } from '../contract/index.js';

const MOST_TOKENS_PER_RUN = 2 ** 31 - 1;

/** The count comes from a model server. One that made the statement fail would hold up every later message. */
function tokens(count: unknown): number {
  return typeof count === 'number' && count > 0 ? Math.min(Math.round(count), MOST_TOKENS_PER_RUN) : 0;
}

@Injectable()
export class UsageHandlers {
  constructor(private readonly db: Database) {}

  @Consumes({ consumer: 'agents.usage', topic: 'runs', types: ['RunCompleted', 'RunFailed', 'RunCancelled'] })
  async add(tx: Transaction, messages: Message[]): Promise<void> {
    const runs = messages.map(({ header }) => header.facts).filter(({ agent }) => typeof agent === 'string');
    if (runs.length === 0) return;
    // In the order of the codes, so that two consumers lock rows in the same order.
    await tx.query(
      `INSERT INTO agents.usage AS total (tenant, agent, completed, failed, cancelled, input_tokens, output_tokens)
       SELECT $1, agent, count(*) FILTER (WHERE status = 'completed'), count(*) FILTER (WHERE status = 'failed'),
              count(*) FILTER (WHERE status = 'cancelled'), sum(input_tokens), sum(output_tokens)
       FROM unnest($2::text[], $3::text[], $4::int[], $5::int[]) AS run (agent, status, input_tokens, output_tokens)
       GROUP BY agent ORDER BY agent
       ON CONFLICT (tenant, agent) DO UPDATE SET
         completed = total.completed + excluded.completed,
         failed = total.failed + excluded.failed,
         cancelled = total.cancelled + excluded.cancelled,
         input_tokens = total.input_tokens + excluded.input_tokens,
         output_tokens = total.output_tokens + excluded.output_tokens`,
      [
        tx.tenant,
        runs.map((run) => run.agent),
        runs.map((run) => run.status),
        runs.map((run) => tokens(run.inputTokens)),
        runs.map((run) => tokens(run.outputTokens)),
      ],
    );
  }

  @Handles(getAgentUsage)
  async get(caller: Caller, { code }: ByCode): Promise<AgentUsage> {
    // The driver gives a bigint as text. An agent that has not run gives nulls, which Number() reads as 0.
    type Totals = Record<'completed' | 'failed' | 'cancelled' | 'input_tokens' | 'output_tokens', string | null>;
    const [row] = await this.db.inTenant(caller, (tx) =>
      tx.query<Totals>(
        `SELECT completed, failed, cancelled, input_tokens, output_tokens
         FROM agents.agents a LEFT JOIN agents.usage u ON u.tenant = a.tenant AND u.agent = a.code
         WHERE a.tenant = $1 AND a.code = $2`,
        [tx.tenant, code],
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
