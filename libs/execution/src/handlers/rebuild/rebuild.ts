import { Injectable } from '@nestjs/common';
import { NIL, validate as isUuid } from 'uuid';
import { WORKFLOW_STREAM, WorkflowPublished } from '#contract/workflows';
import type { Facts } from '#kernel';
import { Answers, Database, isEvent, Rebuilds, type Rebuild, type Transaction } from '#platform';
import { runEndings, TEST_PLAN_STREAM, TestPlanKept, type RunEnding } from '../../contract/index.js';
import { insertPlan, planRowOf, type PlanRow } from '../../infra/plans.js';
import { streamOf } from '../../infra/run-ids.js';
import { writeTestPlan } from '../../infra/test-plan-rows.js';
import { restoreChats, resumeChats } from './restore-chats.js';
import { restoreRun } from './restore-run.js';
import { readHistory } from './run-history.js';
import { removeStrayLabels } from './stray-labels.js';

async function endingOf(tx: Transaction, stream: string): Promise<RunEnding> {
  const id = stream.slice(streamOf('').length);
  const run = isUuid(id) ? await readHistory(tx, id) : undefined;
  if (run?.is === 'tampered') return { stream, facts: {}, doubtfulAgent: run.agent ?? undefined };
  if (run?.is === 'erased') return { stream, facts: run.remains.ending };
  const ended = run?.is === 'intact' && run.state.ended;
  return { stream, facts: ended ? (JSON.parse(run.last.facts ?? '{}') as Facts) : {} };
}

@Injectable()
export class ExecutionRebuild {
  constructor(private readonly db: Database) {}

  /** From the published events that the consumer gets. It skips a plan that is here before its message. */
  @Rebuilds({ readModel: 'plans', after: ['workflows'] })
  async plans(rebuild: Rebuild): Promise<void> {
    for await (const code of rebuild.codes(WORKFLOW_STREAM, ['execution.plans', 'workflow'])) {
      const plans: PlanRow[] = [];
      await rebuild.replay(
        WORKFLOW_STREAM + code,
        (event) => {
          if (isEvent(event, WorkflowPublished)) plans.push(planRowOf(event.data));
        },
        async (tx) => {
          await tx.query('SELECT execution.remove_plans($1)', [code]);
          for (const plan of plans) await insertPlan(tx, code, plan);
        },
      );
    }
  }

  @Rebuilds({ readModel: 'test-plans', after: [] })
  async testPlans(rebuild: Rebuild): Promise<void> {
    for await (const digest of rebuild.codes(TEST_PLAN_STREAM, ['execution.test_plans', 'digest'])) {
      await rebuild.fromLastEvent(TEST_PLAN_STREAM + digest, (tx, last) =>
        writeTestPlan(tx, digest, isEvent(last, TestPlanKept) ? last.data : undefined),
      );
    }
  }

  @Rebuilds({ readModel: 'chats', after: ['users'] })
  chats(rebuild: Rebuild): Promise<void> {
    return restoreChats(rebuild);
  }

  /** Last but for usage: a restored run goes on at once, and needs its plan, its secrets and its documents. */
  @Rebuilds({
    readModel: 'runs',
    after: ['plans', 'test-plans', 'chats', 'secrets', 'model-providers', 'connections', 'documents'],
  })
  async runs(rebuild: Rebuild): Promise<void> {
    for await (const id of rebuild.keys(
      NIL,
      ['execution.events', 'run'],
      ['execution.runs', 'id'],
      ['execution.site_tokens', 'run'],
      ['execution.chat_turns', 'run'],
    )) {
      await restoreRun(rebuild, id);
      rebuild.advanced(1);
    }
    await resumeChats(rebuild);
    await removeStrayLabels(rebuild);
  }

  @Answers(runEndings)
  endings({ tenant, streams }: { tenant: string; streams: string[] }): Promise<RunEnding[]> {
    return this.db.inTenant({ tenant }, async (tx) => {
      const endings: RunEnding[] = [];
      for (const stream of streams) endings.push(await endingOf(tx, stream));
      return endings;
    });
  }
}
