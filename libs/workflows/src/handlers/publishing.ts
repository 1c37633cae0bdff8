import { Injectable } from '@nestjs/common';
import { AgentDefined, currentAgent, refuseBuiltIn } from '#contract/agents';
import {
  invalid,
  notFound,
  requireMatch,
  RunledgerError,
  ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Message,
} from '#kernel';
import { Consumes, Database, Handles, Ledger, Questions, type Transaction } from '#platform';
import { deleteWorkflow, putWorkflow, restoreVersion, WorkflowRelease, type Publication } from '../contract/index.js';
import { FIRST_VERSION } from '../domain/first-version.js';
import { OpenWorkflow } from '../infra/open-workflow.js';
import { readWorkflow } from '../infra/stored-workflows.js';
import { admitInTenant, type Admitted } from './admit-in-tenant.js';
import { compileInTenant } from './compile-in-tenant.js';

const DefinedAgent = ByCode.extend({ copiedWorkflow: WorkflowRelease.optional() }).loose();

@Injectable()
export class PublishingHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
  ) {}

  @Handles(putWorkflow)
  async put(caller: Caller, input: InputOf<typeof putWorkflow>): Promise<Publication> {
    refuseBuiltIn(input.code);
    return this.publish(caller, input, await admitInTenant(this.questions, caller, input.definition), null);
  }

  @Handles(restoreVersion)
  async restore(caller: Caller, input: InputOf<typeof restoreVersion>): Promise<Publication> {
    refuseBuiltIn(input.code);
    const { workflow } = await this.db.inTenant(caller, (tx) =>
      readWorkflow(tx, { code: input.code, version: String(input.version) }),
    );
    return this.publish(caller, input, { definition: workflow.definition }, workflow.version);
  }

  @Handles(deleteWorkflow)
  async delete(caller: Caller, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    refuseBuiltIn(code);
    const agent = () => this.questions.ask(currentAgent, { tenant: caller.tenant, code });
    if (await agent()) {
      throw new RunledgerError('conflict', `The agent "${code}" needs this workflow; delete the agent first`);
    }
    await this.db.inTenant(caller, async (tx) => {
      const workflow = await OpenWorkflow.open(this.ledger, tx, code);
      if (workflow.version === undefined && workflow.draftRevision === undefined) throw notFound('workflow', code);
      requireMatch(ifMatch, workflow.version);
      await workflow.delete();
    });
    // An agent made in the meantime may have found the workflow still there, and would be left with none.
    if (await agent()) await this.db.inTenant(caller, (tx) => this.ensurePublished(tx, code));
    return { deleted: true };
  }

  @Consumes({ consumer: 'workflows.first-version', topic: 'agents', types: [AgentDefined.type] })
  async giveFirstVersions(tx: Transaction, messages: Message[]): Promise<void> {
    const copies = new Map<string, WorkflowRelease | undefined>();
    for (const { code, copiedWorkflow } of messages.map(({ data }) => DefinedAgent.parse(data)))
      copies.set(code, copiedWorkflow ?? copies.get(code));
    // In order, so that two consumers cannot deadlock on the streams.
    for (const code of [...copies.keys()].sort()) await this.ensurePublished(tx, code, copies.get(code));
  }

  private async ensurePublished(tx: Transaction, code: string, release = FIRST_VERSION): Promise<void> {
    const workflow = await OpenWorkflow.open(this.ledger, tx, code);
    if (workflow.version === undefined) await workflow.publish(release);
  }

  private async publish(
    caller: Caller,
    { code, ifMatch }: ByCodeIfMatch,
    { definition, keepSecrets }: Admitted,
    restoredFrom: number | null,
  ): Promise<Publication> {
    const { release, errors, warnings } = await compileInTenant(
      this.questions,
      { tenant: caller.tenant, code },
      definition,
    );
    if (!release) throw invalid(errors);
    if (keepSecrets) warnings.push(...(await keepSecrets()));
    return this.db.inTenant(caller, async (tx) => {
      const workflow = await OpenWorkflow.open(this.ledger, tx, code);
      requireMatch(ifMatch, workflow.version);
      // Deleted since its old version was read: restoring must not bring it back.
      if (restoredFrom !== null && workflow.version === undefined) throw notFound('workflow', code);
      return { code, version: await workflow.publish(release, restoredFrom), warnings };
    });
  }
}
