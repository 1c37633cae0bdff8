import { Injectable } from '@nestjs/common';
import { refusedNodes, releaseInForce, workflowAccess } from '#contract/workflows';
import { invalid, notFound, RunledgerError, type Caller, type InputOf } from '#kernel';
import { Database, Handles, Ledger, Questions } from '#platform';
import { AgentDefined, builtIn, copyAgent, type Agent } from '../contract/index.js';
import { builtInAgent, storedAgent } from './views.js';
import { agents } from '../infra/entities.js';

const taken = (kind: string, code: string): RunledgerError =>
  new RunledgerError('conflict', `The ${kind} "${code}" exists already; give the copy another code`);

@Injectable()
export class CopyHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
  ) {}

  /** One event holds the agent and its workflow, so no crash leaves one without the other. */
  @Handles(copyAgent)
  async copy(caller: Caller, { source, code, title }: InputOf<typeof copyAgent>): Promise<Agent> {
    const { tenant } = caller;
    const original = await this.find(caller, source);
    if (!original) throw notFound('agent', source);
    if (await this.find(caller, code)) throw taken('agent', code);
    if (await this.questions.ask(workflowAccess, { tenant, code })) throw taken('workflow', code);
    const release = await this.questions.ask(releaseInForce, { tenant, code: source });
    if (!release)
      throw new RunledgerError('conflict', `The agent "${source}" is stored but not yet in force; try again shortly`);
    const refused = await this.questions.ask(refusedNodes, { tenant, definition: release.definition });
    if (refused.length > 0) throw invalid(refused);

    const { description, inputVariables, outputVariable, dataSources, roles, active } = original;
    const agent = {
      code,
      title: title ?? original.title,
      description,
      inputVariables,
      outputVariable,
      dataSources,
      roles,
      active,
    };
    const data = { ...agent, copiedWorkflow: release };
    const facts = { agent: code, roles, active, copyOf: source };
    return this.db.inTenant(caller, async (tx) => {
      // Under the stream's lock, so that of two copies to one code the second is refused.
      await this.ledger.open(tx, `agent/${code}`);
      if (await agents.find(tx, code)) throw taken('agent', code);
      return storedAgent(
        await agents.put(this.ledger, tx, agent, { ifMatch: undefined, event: AgentDefined, data, facts }),
      );
    });
  }

  private async find(caller: Caller, code: string): Promise<Agent | undefined> {
    const shipped = builtIn(code);
    if (shipped) return builtInAgent(shipped);
    const row = await this.db.inTenant(caller, (tx) => agents.find(tx, code));
    return row ? storedAgent(row) : undefined;
  }
}
