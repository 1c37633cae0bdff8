import { Injectable } from '@nestjs/common';
import { refuseBuiltIn } from '#contract/agents';
import { invalid, requireMatch, type ByCodeIfMatch, type Caller, type Deleted, type InputOf } from '#kernel';
import { Database, Handles, Ledger, Questions } from '#platform';
import { deleteDraft, putDraft, type SavedDraft } from '../contract/index.js';
import { CREDENTIALS_IN_URL } from '../domain/validation/url.js';
import { OpenWorkflow } from '../infra/open-workflow.js';
import { noDraft } from '../infra/stored-workflows.js';
import { admitInTenant } from './admit-in-tenant.js';
import { compileInTenant } from './compile-in-tenant.js';

@Injectable()
export class DraftHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
  ) {}

  @Handles(putDraft)
  async put(caller: Caller, { code, ifMatch, definition: file }: InputOf<typeof putDraft>): Promise<SavedDraft> {
    refuseBuiltIn(code);
    const { definition, keepSecrets } = await admitInTenant(this.questions, caller, file);
    const { errors, warnings } = await compileInTenant(this.questions, { tenant: caller.tenant, code }, definition);
    // A draft is an event too, so a password in it would stay for good.
    const leaks = errors.filter((error) => error.code === CREDENTIALS_IN_URL);
    if (leaks.length > 0) throw invalid(leaks);
    if (keepSecrets) warnings.push(...(await keepSecrets()));
    return this.db.inTenant(caller, async (tx) => {
      const workflow = await OpenWorkflow.open(this.ledger, tx, code);
      requireMatch(ifMatch, workflow.draftRevision);
      return { code, revision: await workflow.saveDraft(definition), errors, warnings };
    });
  }

  @Handles(deleteDraft)
  delete(caller: Caller, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    refuseBuiltIn(code);
    return this.db.inTenant(caller, async (tx) => {
      const workflow = await OpenWorkflow.open(this.ledger, tx, code);
      if (workflow.draftRevision === undefined) throw noDraft(code);
      requireMatch(ifMatch, workflow.draftRevision);
      await workflow.discardDraft();
      return { deleted: true };
    });
  }
}
