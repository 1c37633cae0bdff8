import { Injectable } from '@nestjs/common';
import { distinct, LIMITS, type Caller, type InputOf, type OutputOf } from '#kernel';
import { Handles } from '#platform';
import { listHubDefinitions, type Agent, type HubDefinition } from '../contract/index.js';
import { AgentHandlers } from './agents.js';

const variable = (name: string): HubDefinition['outputVariable'] => ({ name, type: 'string' });
const folded = (text: string): string => text.normalize('NFKC').toLowerCase();

const definitionOf = (agent: Agent): HubDefinition => ({
  externalReferenceCode: agent.code,
  title: agent.title,
  description: agent.description ?? '',
  active: agent.active,
  system: agent.builtIn,
  inputVariables: agent.inputVariables.map(variable),
  outputVariable: variable(agent.outputVariable),
  workflowDefinitionName: agent.code,
  version: agent.version,
});

@Injectable()
export class HubDefinitions {
  constructor(private readonly agents: AgentHandlers) {}

  @Handles(listHubDefinitions)
  async list(
    caller: Caller,
    { page, pageSize, search }: InputOf<typeof listHubDefinitions>,
  ): Promise<OutputOf<typeof listHubDefinitions>> {
    const words = distinct(folded(search).split(/\s+/));
    const items: HubDefinition[] = [];
    let totalCount = 0;
    for await (const agent of this.visibleTo(caller)) {
      const text = folded([agent.code, agent.title, agent.description].join(' '));
      if (!words.every((word) => text.includes(word))) continue;
      if (Math.floor(totalCount++ / pageSize) === page - 1) items.push(definitionOf(agent));
    }
    return { items, page, pageSize, lastPage: Math.max(1, Math.ceil(totalCount / pageSize)), totalCount };
  }

  private async *visibleTo(caller: Caller): AsyncGenerator<Agent> {
    let after: string | undefined;
    do {
      const { items, next } = await this.agents.list(caller, { limit: LIMITS.pageSize, after });
      yield* items;
      after = next ?? undefined;
    } while (after !== undefined);
  }
}
