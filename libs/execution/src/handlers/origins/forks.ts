import { Injectable } from '@nestjs/common';
import { currentUser } from '#contract/identity';
import { actsAs, authorise, RunledgerError, type Caller, type InputOf } from '#kernel';
import { Database, Handles, Questions } from '#platform';
import { forkRun, isTest, retryRun, type Run } from '../../contract/index.js';
import { requireFewVariables } from '../../domain/admission.js';
import type { RunStarted } from '../../domain/events.js';
import { childOf, planFork } from '../../domain/origins/fork.js';
import { guardAddedSince, mayAskPerson } from '../../domain/origins/guards.js';
import { recordingOf, type Recording } from '../../domain/origins/recording.js';
import { chatSeenBy } from '../../domain/state.js';
import type { NewRun } from '../../infra/commit.js';
import { Origins } from '../../infra/origins/origins.js';
import { Retries } from '../../infra/origins/retries.js';
import { readStart } from '../../infra/origins/run-start.js';
import { Plans, type StoredPlan } from '../../infra/plans.js';
import { tooManyRuns } from '../../infra/quotas/quota-guard.js';
import { findRun } from '../../infra/run-rows.js';
import { RunStarter, type Startable } from '../../infra/run-starter.js';
import { RunCommands } from '../runs/run-commands.js';
import { RunReader } from '../runs/run-reader.js';
import { Worker } from '../worker/worker.js';

/** New runs that are made from an earlier one. */
@Injectable()
export class Forks {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
    private readonly reader: RunReader,
    private readonly commands: RunCommands,
    private readonly origins: Origins,
    private readonly retries: Retries,
    private readonly starter: RunStarter,
    private readonly plans: Plans,
    private readonly worker: Worker,
  ) {}

  @Handles(forkRun)
  async fork(caller: Caller, request: InputOf<typeof forkRun>, gone: AbortSignal): Promise<Run> {
    const { tenant, user } = caller;
    const { id, userId } = await this.reader.require(caller, request.id, forkRun.name);
    if (userId !== user.id) throw new RunledgerError('forbidden', 'Only its own user may fork a run');
    requireFewVariables(request.variables, 'variables');
    const origin = recordingOf(await this.origins.read(tenant, id));
    const { facts, data } = origin.state.start;
    const open = await this.starter.reopen(tenant, user, facts);
    const plan = await this.planFor(caller, facts, open, request.version);
    if (isTest(plan)) authorise(caller, 'workflows:write');
    const otherVersion = plan.digest !== facts.planDigest;
    const { node, input, terms, reusable } = planFork(plan.graph, origin, {
      ...request,
      otherVersion,
      declared: open.agent?.inputVariables,
      guarded: await this.guardedChildren(tenant, origin),
    });
    await this.origins.requireReadable(tenant, user, reusable);

    const run = await this.starter.admit({
      tenant,
      user,
      kind: open.agent ? 'agent' : 'workflow',
      code: facts.workflow,
      plan,
      inputFor: () => input,
      labels: data.labels,
      history: data.history,
      siteToken: request.onBehalfOf,
      cause: caller.cause,
    });
    Object.assign(run.start.facts, { forkOf: id, forkNode: node, recalls: chatSeenBy(origin.state) });
    run.start.data.fork = terms;
    return this.begin(run, id, request.wait, gone);
  }

  @Handles(retryRun)
  async retry(
    caller: Caller,
    { id: named, wait, onBehalfOf }: InputOf<typeof retryRun>,
    gone: AbortSignal,
  ): Promise<Run> {
    const { tenant } = caller;
    const { id, userId, status, parent, version } = await this.reader.require(caller, named, retryRun.name);
    const isOwn = userId === caller.user.id;
    if (!isOwn && !actsAs(caller.user, 'admin'))
      throw new RunledgerError('forbidden', 'Only its user or an admin may retry a run');
    if (isTest({ version })) authorise(caller, 'workflows:write');
    if (status !== 'failed')
      throw new RunledgerError('conflict', `Only a failed run can be retried, and this one is ${status}`);
    if (parent)
      throw new RunledgerError(
        'conflict',
        `This is a child of the run ${parent}, and goes on when that one is retried`,
      );
    const user = await this.questions.ask(currentUser, { tenant, id: userId });
    if (!user) throw new RunledgerError('conflict', "The run's user has been deleted or disabled");
    // An admin's token for the site is not the user's.
    const siteToken = isOwn ? onBehalfOf : undefined;
    return this.begin(
      await this.retries.admit({ tenant, run: id, user, askedBy: caller.user.id, siteToken, cause: caller.cause }),
      id,
      wait,
      gone,
    );
  }

  /** An older version may lack a check that was added since, so only builders choose freely. */
  private async planFor(
    { tenant, user }: Caller,
    facts: RunStarted['facts'],
    { workflow }: Startable,
    version = facts.version,
  ): Promise<StoredPlan> {
    const isOwn = version === facts.version;
    const exists = workflow !== undefined && version >= workflow.since && version <= workflow.version;
    const plan = isOwn
      ? await this.plans.pinned(tenant, facts)
      : exists
        ? await this.plans.newest(tenant, facts.workflow, version, version)
        : undefined;
    if (isOwn && plan?.digest !== facts.planDigest)
      throw new RunledgerError('tampered', 'The plan that the run started with is changed or missing');
    if (!plan) throw new RunledgerError('not-found', `The workflow "${facts.workflow}" has no version ${version}`);
    if (!workflow || version === workflow.version || actsAs(user, 'builder')) return plan;
    if (!isOwn)
      throw new RunledgerError(
        'forbidden',
        "A version other than the run's own or the one in force needs the role builder or admin",
      );
    const inForce = await this.plans.newest(tenant, facts.workflow, workflow.version, workflow.since);
    const guard = inForce && guardAddedSince(plan.graph, inForce.graph);
    if (guard === undefined) return plan;
    throw new RunledgerError(
      'forbidden',
      `The check "${guard}" has been added or changed since this run. Fork it with the version in force, ${workflow.version}`,
    );
  }

  private async guardedChildren(tenant: string, { exchanges }: Recording): Promise<Set<string>> {
    const guarded = new Set<string>();
    for (const child of exchanges.flatMap((exchange) => childOf(exchange) ?? [])) {
      const start = await readStart(this.db, tenant, child);
      const plan = start && (await this.plans.pinned(tenant, start.facts));
      if (!plan || mayAskPerson(plan.graph)) guarded.add(child);
    }
    return guarded;
  }

  private async begin(run: NewRun, origin: string, seconds: number, gone: AbortSignal): Promise<Run> {
    const { tenant, id } = run;
    if (await this.worker.submit(run)) return this.commands.waitFor(tenant, id, { seconds }, gone);
    const sql = 'SELECT id FROM execution.runs WHERE tenant = $1 AND origin = $2 AND retries';
    const [earlier] = run.past
      ? await this.db.inTenant({ tenant }, (tx) => tx.query<{ id: string }>(sql, [tenant, origin]))
      : [];
    if (earlier) throw new RunledgerError('conflict', `The run has been retried already, as ${earlier.id}`);
    const erased = (await this.db.inTenant({ tenant }, (tx) => findRun(tx, origin)))?.erased;
    throw erased || run.mostRuns === undefined
      ? new RunledgerError('erased', 'The run has been erased')
      : tooManyRuns(run.mostRuns);
  }
}
