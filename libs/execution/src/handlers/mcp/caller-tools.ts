import type { CallToolResult, ListToolsResult } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import { listAgents, type Agent } from '#contract/agents';
import { search } from '#contract/retrieval';
import { isOpenTo, LIMITS, parseOrRefuse, permits, type Caller, type Operation, type Problem } from '#kernel';
import type { Dispatcher } from '#platform';
import { getRun, startRun } from '../../contract/index.js';
import {
  resultOfProblem,
  resultOfRun,
  resultOfSearch,
  RUN_TOOL,
  RunArguments,
  SEARCH_TOOL,
  SearchArguments,
  toolNameOf,
  toolOf,
} from './tool-shapes.js';

interface Circumstances {
  /** Seconds for which a call waits for its run. */
  wait: number;
  onBehalfOf: unknown;
  gone: AbortSignal;
}

/** The tools of one caller. All goes through the dispatcher, as it would from any other transport. */
export class CallerTools {
  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly caller: Caller,
    private readonly given: Circumstances,
  ) {}

  async list(cursor: string | undefined): Promise<ListToolsResult> {
    if (![startRun, listAgents].every(({ permission }) => permits(this.caller, permission)))
      return { tools: [SEARCH_TOOL] };
    const { agents, next } = await this.page(cursor);
    return { tools: [...(cursor ? [] : [SEARCH_TOOL, RUN_TOOL]), ...agents.map(toolOf)], nextCursor: next };
  }

  /** Undefined when the caller has no such tool. */
  async call(name: string, input: Record<string, unknown>): Promise<CallToolResult | undefined> {
    const { wait, onBehalfOf } = this.given;
    try {
      if (name === SEARCH_TOOL.name)
        return resultOfSearch(await this.dispatch(search, { ...parseOrRefuse(SearchArguments, input), onBehalfOf }));
      if (name === RUN_TOOL.name)
        return resultOfRun(await this.dispatch(getRun, { id: parseOrRefuse(RunArguments, input).run, wait }));
      const agent = await this.agentNamed(name);
      return agent && resultOfRun(await this.dispatch(startRun, { agent: agent.code, input, wait, onBehalfOf }));
    } catch (error) {
      return resultOfProblem(this.problemOf(error));
    }
  }

  problemOf(error: unknown): Problem {
    return this.dispatcher.problemOf(error);
  }

  private async agentNamed(name: string): Promise<Agent | undefined> {
    let after: string | undefined;
    do {
      const { agents, next } = await this.page(after);
      const agent = agents.find((each) => toolNameOf(each) === name);
      if (agent) return agent;
      after = next;
    } while (after);
    return undefined;
  }

  /** Builders and auditors also see agents that they may not run. */
  private async page(after: string | undefined): Promise<{ agents: Agent[]; next?: string }> {
    const { items, next } = await this.dispatch(listAgents, { after, limit: LIMITS.pageSize });
    const agents = items.filter(({ active, roles }) => active && isOpenTo(this.caller.user, roles));
    return { agents, next: next ?? undefined };
  }

  private async dispatch<O extends Operation>(operation: O, input: object): Promise<z.output<O['output']>> {
    const { output } = await this.dispatcher.dispatch(operation, this.caller, input, this.given.gone);
    return output as z.output<O['output']>;
  }
}
