import { Injectable } from '@nestjs/common';
import { currentAgent, type AgentDefinition } from '#contract/agents';
import { connectedHub, connectedSite, findPeople, personNamed, sealSiteToken } from '#contract/identity';
import { OUTPUT_VARIABLE, workflowAccess } from '#contract/workflows';
import { invalid, notFound, RunledgerError, type Cause, type JsonObject, type User, type Stamped } from '#kernel';
import { Clock, Database, Questions } from '#platform';
import { isTest, messageVariableOf } from '../contract/index.js';
import { requireFittingInput, requireOpen, requireTestable } from '../domain/admission.js';
import { ENGINE_REVISION } from '../domain/decide.js';
import type { RunStarted } from '../domain/events.js';
import { requireChat } from './chats/chat-rows.js';
import type { NewRun } from './commit.js';
import { Plans, type StoredPlan } from './plans.js';
import { QuotaGuard } from './quotas/quota-guard.js';
import { newRunId } from './run-ids.js';

export interface StartRequest extends Stamped {
  user: User;
  kind: 'agent' | 'workflow';
  code: string;
  inputFor: (agent: AgentDefinition | undefined) => JsonObject;
  labels: Record<string, string> | undefined;
  /** In place of the version in force. */
  plan?: StoredPlan;
  chat?: string;
  history?: RunStarted['data']['history'];
  idempotency?: RunStarted['data']['idempotency'];
  /** The user's Liferay token. With no site connected it is dropped. */
  siteToken?: string;
  /** A child keeps its parent's site, which is the one that the token was given for. */
  site?: string;
  lineage?: Pick<
    RunStarted['facts'],
    'parent' | 'parentNode' | 'parentRunStep' | 'depth' | 'via' | 'trigger' | 'occurrence'
  >;
  /** Of a child run, or of one that another run has asked for through the API. */
  cause?: Cause;
}

export interface Startable {
  agent: AgentDefinition | undefined;
  workflow: ReturnType<NonNullable<typeof workflowAccess.signature>>;
}

/** The way in for every run, child runs included. It asks the owning contexts each time, so a closed agent is closed at once. */
@Injectable()
export class RunStarter {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
    private readonly plans: Plans,
    private readonly clock: Clock,
    private readonly quotas: QuotaGuard,
  ) {}

  /** What the user may start under this code. */
  async open(
    { tenant, stamp, user, kind, code }: Pick<StartRequest, 'tenant' | 'stamp' | 'user' | 'kind' | 'code'>,
    asTest = false,
  ): Promise<Startable> {
    const [agent, workflow] = await Promise.all([
      this.questions.ask(currentAgent, { tenant, stamp, code }),
      this.questions.ask(workflowAccess, { tenant, stamp, code }),
    ]);
    if (!agent && (kind === 'agent' || !(workflow || asTest))) throw notFound(kind, code);
    if (asTest) requireTestable(user, code, agent);
    else requireOpen(user, code, agent, workflow?.roles ?? null);
    return { agent, workflow };
  }

  /** The same for a fork or a retry of a run with these facts. A deleted workflow's versions run no more. */
  async reopen(
    tenant: string,
    user: User,
    { agent, workflow: code, version }: RunStarted['facts'],
  ): Promise<Startable> {
    const asTest = isTest({ version });
    const open = await this.open({ tenant, user, code, kind: agent === undefined ? 'workflow' : 'agent' }, asTest);
    if (!asTest && version < (open.workflow?.since ?? Infinity))
      throw new RunledgerError('conflict', `The workflow "${code}" has been deleted since this run`);
    return open;
  }

  async admit(request: StartRequest): Promise<NewRun> {
    const { tenant, stamp, user, code, inputFor, labels, history, idempotency, lineage, siteToken: token } = request;
    const { agent, workflow } = await this.open(request, request.plan && isTest(request.plan));
    const chat = request.chat === undefined ? undefined : await this.chatFor(request, request.chat);
    const input = inputFor(agent);
    requireFittingInput(input, agent);
    const plan =
      request.plan ?? (workflow && (await this.plans.newest(tenant, code, workflow.version, workflow.since)));
    if (!plan)
      throw new RunledgerError('conflict', `The workflow "${code}" is stored but not yet in force; try again shortly`);

    const mostRuns = await this.requireRoom(request);
    const site =
      request.site ??
      (token || plan.graph.mayUseSite ? await this.questions.ask(connectedSite, { tenant, stamp }) : undefined);
    const hub = plan.graph.mayUseHub ? await this.questions.ask(connectedHub, { tenant, stamp }) : undefined;
    const id = newRunId(this.clock.now());
    const sealedToken =
      site && token ? await this.questions.ask(sealSiteToken, { tenant, run: id, site, token }) : undefined;

    const pinned = { workflow: code, version: plan.version, planDigest: plan.digest, revision: ENGINE_REVISION };
    const start: RunStarted = {
      type: 'RunStarted',
      actor: user.id,
      facts: { agent: agent?.code, agentVersion: agent?.version, ...pinned, ...lineage, ...request.cause, chat },
      data: {
        user: user.code,
        input,
        messageVariable: agent && agent.inputVariables.length > 1 ? messageVariableOf(agent.inputVariables) : undefined,
        history,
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
    return { tenant, id, start, graph: plan.graph, sealedToken, mostRuns };
  }

  /** Gives the quota that the run's first commit checks. A child is part of its parent's work, which a quota must not strand. */
  async requireRoom({
    tenant,
    lineage,
    cause,
  }: Pick<StartRequest, 'tenant' | 'lineage' | 'cause'>): Promise<number | undefined> {
    const mostRuns = lineage?.parent ? undefined : await this.quotas.admitRun(tenant);
    if (cause) await this.quotas.joinTree(tenant, cause);
    return mostRuns;
  }

  private async chatFor({ tenant, user, code }: StartRequest, id: string): Promise<string> {
    const chat = await this.db.inTenant({ tenant }, (tx) => requireChat(tx, user.id, id));
    if (chat.workflow === code) return chat.id;
    const message = `chat: that chat is with "${chat.workflow}", not with "${code}"`;
    throw invalid([{ code: 'invalid-field', field: 'chat', message }]);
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
