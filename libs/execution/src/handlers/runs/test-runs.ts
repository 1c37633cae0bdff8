import { Injectable } from '@nestjs/common';
import { keepInlineTokens } from '#contract/identity';
import { draftToRun } from '#contract/workflows';
import { authorise, type Caller, type InputOf } from '#kernel';
import { Database, Handles, Ledger, Questions } from '#platform';
import { TEST_VERSION, testWorkflow, type Run } from '../../contract/index.js';
import { prepared } from '../../infra/plans.js';
import { RunStarter, type StartRequest } from '../../infra/run-starter.js';
import { keepTestPlan } from '../../infra/test-plan-rows.js';
import { RunCommands } from './run-commands.js';

@Injectable()
export class TestRuns {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly starter: RunStarter,
    private readonly commands: RunCommands,
  ) {}

  @Handles(testWorkflow)
  async start(caller: Caller, given: InputOf<typeof testWorkflow>, gone: AbortSignal): Promise<Run> {
    authorise(caller, 'runs:write');
    const { tenant, user, cause } = caller;
    const { code, input, definition, wait, onBehalfOf: siteToken } = given;
    const { plan, positions, tokens } = await this.questions.ask(draftToRun, { caller, code, definition });
    const row = { version: TEST_VERSION, plan: JSON.stringify(plan), positions: JSON.stringify(positions) };
    const request: StartRequest = {
      tenant,
      user,
      kind: 'workflow',
      code,
      plan: prepared(row),
      inputFor: () => input,
      labels: undefined,
      siteToken,
      cause,
    };
    const run = await this.starter.admit(request);

    // After admission, so that a refused test leaves nothing, and before the run, which any worker may take up.
    if (tokens.length > 0) await this.questions.ask(keepInlineTokens, { caller, tokens });
    await this.db.inTenant(caller, (tx) => keepTestPlan(this.ledger, tx, code, row));
    return this.commands.launch(run, request, { seconds: wait }, gone);
  }
}
