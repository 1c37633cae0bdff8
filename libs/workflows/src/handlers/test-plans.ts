import { Injectable } from '@nestjs/common';
import { invalid, type JsonObject } from '#kernel';
import { Answers, Database, Questions } from '#platform';
import { planToTest, type Plan, type PlanChoice } from '../contract/index.js';
import { compile } from '../domain/compile.js';
import { readWorkflow } from '../infra/stored-workflows.js';
import { admitInTenant } from './admit-in-tenant.js';

/** The agent bears on warnings alone, so it is not asked for. */
export function planOfDraft(definition: JsonObject): Plan {
  const { release, errors } = compile(definition, undefined);
  if (!release) throw invalid(errors);
  return release.plan;
}

@Injectable()
export class TestPlans {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
  ) {}

  @Answers(planToTest)
  async plan({ caller, code, version = 'draft', definition }: PlanChoice): Promise<Plan> {
    if (definition !== undefined)
      return planOfDraft((await admitInTenant(this.questions, caller, definition)).definition);
    const { workflow, plan } = await this.db.inTenant(caller, (tx) => readWorkflow(tx, { code, version }));
    return plan ?? planOfDraft(workflow.definition);
  }
}
