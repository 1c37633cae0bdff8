import { Injectable } from '@nestjs/common';
import { refuseBuiltIn } from '#contract/agents';
import { invalid, type Caller } from '#kernel';
import { Answers, Database, Questions } from '#platform';
import { draftToRun, planToTest, positionsIn, type Plan, type PlanChoice, type Trial } from '../contract/index.js';
import { releaseOf } from '../domain/compile.js';
import { readWorkflow } from '../infra/stored-workflows.js';
import { admitInTenant, type Admitted } from './admit-in-tenant.js';
import { compileInTenant } from './compile-in-tenant.js';

@Injectable()
export class TestPlans {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
  ) {}

  @Answers(planToTest)
  async plan({ caller, code, version = 'draft', definition }: PlanChoice): Promise<Plan> {
    if (definition !== undefined)
      return releaseOf((await admitInTenant(this.questions, caller, definition)).definition).plan;
    const { workflow, plan } = await this.db.inTenant(caller, (tx) => readWorkflow(tx, { code, version }));
    return plan ?? releaseOf(workflow.definition).plan;
  }

  @Answers(draftToRun)
  async trial({ caller, code, definition: file }: Omit<PlanChoice, 'version'>): Promise<Trial> {
    refuseBuiltIn(code);
    const { definition, tokens = [] } =
      file === undefined ? await this.draft(caller, code) : await admitInTenant(this.questions, caller, file);
    const { release, errors } = await compileInTenant(this.questions, { tenant: caller.tenant, code }, definition);
    if (!release) throw invalid(errors);
    return { plan: release.plan, positions: positionsIn(definition, release.plan), tokens };
  }

  private async draft(caller: Caller, code: string): Promise<Admitted> {
    const { workflow } = await this.db.inTenant(caller, (tx) => readWorkflow(tx, { code, version: 'draft' }));
    return { definition: workflow.definition };
  }
}
