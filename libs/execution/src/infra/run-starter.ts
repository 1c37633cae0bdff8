import { Injectable } from '@nestjs/common';
import { currentAgent, type AgentDefinition } from '#contract/agents';
import { OUTPUT_VARIABLE, workflowAccess } from '#contract/workflows';
import { notFound, RunledgerError, type JsonObject, type User } from '#kernel';
import { Clock, Questions } from '#platform';
import { requireFittingInput, requireOpen } from '../domain/admission.js';
import { ENGINE_REVISION } from '../domain/decide.js';
import type { RunStarted } from '../domain/events.js';
import type { NewRun } from './commit.js';
import { Plans } from './plans.js';
import { newRunId } from './run-ids.js';

export interface StartRequest {
  tenant: string;
  user: User;
  kind: 'agent' | 'workflow';
  code: string;
  inputFor: (agent: AgentDefinition | undefined) => JsonObject;
  labels: Record<string, string> | undefined;
  idempotency?: RunStarted['data']['idempotency'];
  lineage?: Pick<RunStarted['facts'], 'parent' | 'parentNode' | 'parentRunStep' | 'depth'>;
}

/** The way in for every run, child runs included. It asks the owning contexts each time, so a closed agent is closed at once. */
@Injectable()
export class RunStarter {
  constructor(
    private readonly questions: Questions,
    private readonly plans: Plans,
    private readonly clock: Clock,
  ) {}

  async admit({ tenant, user, kind, code, inputFor, labels, idempotency, lineage }: StartRequest): Promise<NewRun> {
    const [agent, workflow] = await Promise.all([
      this.questions.ask(currentAgent, { tenant, code }),
      this.questions.ask(workflowAccess, { tenant, code }),
    ]);
    if (!agent && (kind === 'agent' || !workflow)) throw notFound(kind, code);
    requireOpen(user, code, agent, workflow?.roles ?? null);
    const input = inputFor(agent);
    requireFittingInput(input, agent);
    const plan = workflow && (await this.plans.newest(tenant, code, workflow.version, workflow.since));
    if (!plan)
      throw new RunledgerError('conflict', `The workflow "${code}" is stored but not yet in force; try again shortly`);

    const pinned = { workflow: code, version: plan.version, planDigest: plan.digest, revision: ENGINE_REVISION };
    const start: RunStarted = {
      type: 'RunStarted',
      actor: user.id,
      facts: { agent: agent?.code, agentVersion: agent?.version, ...pinned, ...lineage },
      data: {
        user: user.code,
        input,
        labels,
        outputVariable: agent?.outputVariable ?? OUTPUT_VARIABLE,
        dataSources: agent?.dataSources.length ? agent.dataSources : undefined,
        idempotency,
      },
    };
    return { tenant, id: newRunId(this.clock.now()), start, graph: plan.graph };
  }
}
