import type { Facts } from '#kernel';
import type { Transaction } from '#platform';

export const USAGE_CONSUMER = 'agents.usage';

const MOST_TOKENS_PER_RUN = 2 ** 31 - 1;

/** The count comes from a model server. One that made the statement fail would hold up every later message. */
function tokens(count: unknown): number {
  return typeof count === 'number' && count > 0 ? Math.min(Math.round(count), MOST_TOKENS_PER_RUN) : 0;
}

/** Adds the last events of runs to the totals in force, or to those of a recount. */
export async function addUsage(
  tx: Transaction,
  table: 'agents.usage' | 'agents.recounted',
  endings: readonly { facts: Facts }[],
): Promise<void> {
  const runs = endings.map(({ facts }) => facts).filter(({ agent }) => typeof agent === 'string');
  if (runs.length === 0) return;
  // In the order of the codes, so that two consumers lock rows in the same order.
  await tx.query(
    `INSERT INTO ${table} AS total (tenant, agent, completed, failed, cancelled, input_tokens, output_tokens)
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
