import { Injectable } from '@nestjs/common';
import { currentAgent, type AgentDefinition } from '#contract/agents';
import { connectedHub, connectedSite, findPeople, personNamed, sealSiteToken } from '#contract/identity';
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
  /** The user's Liferay token. With no site connected it is dropped. */
  siteToken?: string;
  /** A child keeps its parent's site, which is the one that the token was given for. */
  site?: string;
  lineage?: Pick<RunStarted['facts'], 'parent' | 'parentNode' | 'parentRunStep' | 'depth' | 'via'>;
}

/** The way in for every run, child runs included. It asks the owning contexts each time, so a closed agent is closed at once. */
@Injectable()
export class RunStarter {
  constructor(
    private readonly questions: Questions,
    private readonly plans: Plans,
    private readonly clock: Clock,
  ) {}

  async admit(request: StartRequest): Promise<NewRun> {
    const { tenant, user, kind, code, inputFor, labels, idempotency, lineage, siteToken: token } = request;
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

    const site =
      request.site ??
      (token || plan.graph.mayUseSite ? await this.questions.ask(connectedSite, { tenant }) : undefined);
    const hub = plan.graph.mayUseHub ? await this.questions.ask(connectedHub, { tenant }) : undefined;
    const id = newRunId(this.clock.now());
    const sealedToken =
      site && token ? await this.questions.ask(sealSiteToken, { tenant, run: id, site, token }) : undefined;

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
        site,
        hasSiteToken: sealedToken ? true : undefined,
        hub,
        people: plan.graph.namedUsers && (await this.peopleFor(tenant, user, plan.graph.namedUsers)),
        idempotency,
      },
    };
    return { tenant, id, start, graph: plan.graph, sealedToken };
  }

  /** Pinned as ids, so that a later user with the same code inherits no task. */
  private async peopleFor(tenant: string, user: User, names: string[]): Promise<RunStarted['data']['people']> {
    const found = await this.questions.ask(findPeople, { tenant, ids: [user.id], names });
    return {
      initiator: found.find(({ id }) => id === user.id)?.name ?? user.code,
      users: names.flatMap((as) => {
        const person = personNamed(as, found);
        return person ? { as, id: person.id } : [];
      }),
    };
  }
}
