import { Injectable } from '@nestjs/common';
import { IsNull, LessThan, MoreThan, Not } from 'typeorm';
import { builtIn, withBuiltIns } from '#contract/agents';
import { findUsers } from '#contract/identity';
import { distinct, toPage, type Caller, type InputOf, type Page, type PageRequest, type Stamped } from '#kernel';
import { Answers, Database, Handles, Questions } from '#platform';
import {
  edgesOf,
  exportWorkflow,
  getPlan,
  getWorkflow,
  listVersions,
  listWorkflows,
  releaseInForce,
  workflowAccess,
  workflowOfAgent,
  type ByVersion,
  type PlanOutline,
  type Workflow,
  type WorkflowAccess,
  type WorkflowRelease,
  type WorkflowFile,
  type WorkflowSummary,
  type WorkflowVersion,
} from '../contract/index.js';
import { builtInHistory, builtInSummary } from '../domain/built-in.js';
import { releaseOf } from '../domain/compile.js';
import { exportAs } from '../domain/formats/export.js';
import { Versions, Workflows, type VersionRow, type WorkflowRow } from '../infra/entities.js';
import { readInForce, readWorkflow, requireWorkflow } from '../infra/stored-workflows.js';

function summary({ code, version, since, draftRevision, updatedAt }: WorkflowRow): WorkflowSummary {
  return {
    code,
    version: since === null ? null : version,
    hasDraft: draftRevision !== null,
    builtIn: false,
    updatedAt: updatedAt.toISOString(),
  };
}

@Injectable()
export class ReadingHandlers {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
  ) {}

  @Handles(getWorkflow)
  async get(caller: Caller, input: ByVersion): Promise<Workflow> {
    return (await this.db.inTenant(caller, (tx) => readWorkflow(tx, input))).workflow;
  }

  @Handles(exportWorkflow)
  async export(caller: Caller, input: InputOf<typeof exportWorkflow>): Promise<WorkflowFile> {
    return exportAs(input.format, (await this.get(caller, input)).definition);
  }

  @Handles(getPlan)
  async plan(caller: Caller, input: ByVersion): Promise<PlanOutline> {
    const { workflow, plan } = await this.db.inTenant(caller, (tx) => readWorkflow(tx, input));
    const chosen = plan ?? releaseOf(workflow.definition).plan;
    return {
      nodes: chosen.nodes.map(({ id, type }) => ({ id, type })),
      transitions: edgesOf(chosen).map(({ from, to, kind }) => ({ from, to, kind })),
    };
  }

  @Handles(listWorkflows)
  async list(caller: Caller, { limit, after = '' }: PageRequest): Promise<Page<WorkflowSummary>> {
    const rest = { tenant: caller.tenant, code: MoreThan(after) };
    const where = [
      { ...rest, since: Not(IsNull()) },
      { ...rest, draftRevision: Not(IsNull()) },
    ];
    const rows = await this.db.inTenant(caller, (tx) =>
      tx.table(Workflows).find({ where, order: { code: 'ASC' }, take: limit + 1 }),
    );
    return toPage(
      withBuiltIns(rows.map(summary), after, builtInSummary),
      limit,
      ({ code }) => code,
      (item) => item,
    );
  }

  @Handles(listVersions)
  async versions(caller: Caller, { code, limit, after }: InputOf<typeof listVersions>): Promise<Page<WorkflowVersion>> {
    if (builtIn(code))
      return toPage(
        builtInHistory(code, after),
        limit,
        ({ version }) => String(version),
        (item) => item,
      );
    const { tenant } = caller;
    const rows = await this.db.inTenant(caller, async (tx) => {
      const { version: latest } = await requireWorkflow(tx, code);
      return tx.table(Versions).find({
        select: { version: true, publishedAt: true, actor: true, restoredFrom: true },
        where: { tenant, code, version: LessThan(after === undefined ? latest + 1 : Number(after)) },
        order: { version: 'DESC' },
        take: limit + 1,
      });
    });
    const users = await this.questions.ask(findUsers, {
      tenant,
      ids: distinct(rows.flatMap((row) => row.actor ?? [])),
    });
    const codes = new Map<string | null, string>(users.map((user) => [user.id, user.code]));
    const view = ({ version, publishedAt, actor, restoredFrom }: VersionRow): WorkflowVersion => ({
      version,
      publishedAt: publishedAt.toISOString(),
      actor,
      actorCode: codes.get(actor) ?? null,
      restoredFrom,
    });
    return toPage(rows, limit, (row) => String(row.version), view);
  }

  @Handles(workflowOfAgent)
  async ofAgents(caller: Caller, { keys }: InputOf<typeof workflowOfAgent>): Promise<(Workflow | null)[]> {
    const found = await this.db.inTenant(caller, (tx) => readInForce(tx, keys));
    const byCode = new Map(found.map((workflow) => [workflow.code, workflow]));
    return keys.map((code) => byCode.get(code) ?? null);
  }

  @Answers(releaseInForce)
  async release({ tenant, code }: { tenant: string; code: string }): Promise<WorkflowRelease | undefined> {
    const access = await this.access({ tenant, code });
    if (!access) return undefined;
    const version = String(access.version);
    const { workflow, plan } = await this.db.inTenant({ tenant }, (tx) => readWorkflow(tx, { code, version }));
    return plan && { definition: workflow.definition, plan, roles: access.roles };
  }

  /** Every run asks this, so it goes without the ORM. */
  @Answers(workflowAccess)
  access({ tenant, stamp, code }: Stamped & { code: string }): Promise<WorkflowAccess | undefined> {
    const shipped = builtIn(code);
    if (shipped) return Promise.resolve({ version: shipped.version, since: 1, roles: null });
    return this.db.stampedRead({ tenant, stamp }, `workflow ${code}`, async (tx) => {
      const [row] = await tx.query<WorkflowAccess>(
        'SELECT version, since, roles FROM workflows.workflows WHERE tenant = $1 AND code = $2 AND since IS NOT NULL',
        [tenant, code],
      );
      return row;
    });
  }
}
