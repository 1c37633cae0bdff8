import { Injectable } from '@nestjs/common';
import { currentUser, excerpt, redacted } from '#contract/identity';
import { LIMITS, wholeCharacters, type JsonObject } from '#kernel';
import { OutboundClient, OutboundError, Questions } from '#platform';
import { failed } from '../../domain/effects.js';
import type { McpServer, Outcome, ToolDefinition } from '../../domain/events.js';
import type { Attempt } from '../effects/attempt.js';
import { secretFor } from '../effects/credential.js';
import { definitionOf, McpFailure, textOf, ToolPage, ToolResult } from './mcp-answers.js';
import type { Ask } from './mcp-session.js';

async function listed(ask: Ask, only: string[] | undefined, secrets: string[]): Promise<ToolDefinition[]> {
  const wanted = only && new Set(only);
  const tools = new Map<string, ToolDefinition>();
  let cursor: string | undefined;
  do {
    const page = await ask({ method: 'tools/list', params: { cursor } }, ToolPage);
    for (const tool of page.tools.filter(({ name }) => wanted?.has(name) ?? true)) {
      if (tools.set(tool.name, definitionOf(tool, secrets)).size <= LIMITS.mcpTools) continue;
      const fault = `The server has more than ${LIMITS.mcpTools} tools; name those that are wanted in tool_filter`;
      throw new McpFailure('too-many-tools', fault);
    }
    cursor = page.nextCursor ?? undefined;
  } while (cursor && tools.size !== wanted?.size);
  if (only?.length && tools.size === 0)
    throw new McpFailure('unknown-tool', 'The server has none of the tools in tool_filter', only.join(', '));
  return [...tools.values()];
}

@Injectable()
export class McpCaller {
  constructor(
    private readonly questions: Questions,
    private readonly outbound: OutboundClient,
  ) {}

  list(request: McpServer & { only?: string[] }, attempt: Attempt): Promise<Outcome> {
    return this.inSession(request, LIMITS.mcpListMs, attempt, async (ask, secrets) => ({
      type: 'McpToolsListed',
      data: { tools: await listed(ask, request.only, secrets) },
    }));
  }

  call(request: McpServer & { tool: string; arguments: string }, attempt: Attempt): Promise<Outcome> {
    const params = { name: request.tool, arguments: JSON.parse(request.arguments) as JsonObject };
    return this.inSession(request, LIMITS.mcpCallMs, attempt, async (ask, secrets) => {
      const result = await ask({ method: 'tools/call', params }, ToolResult);
      const text = textOf(result, secrets);
      if (!result.isError) return { type: 'McpToolReturned', data: { text } };
      // More than an excerpt, since the model corrects its call by it.
      const cause = text.length > LIMITS.noteLength ? `${wholeCharacters(text.slice(0, LIMITS.noteLength))}…` : text;
      return failed('tool-error', `The tool "${request.tool}" failed${cause && `: ${cause}`}`);
    });
  }

  private async inSession(
    { url: address, credential }: McpServer,
    timeoutMs: number,
    attempt: Attempt,
    work: (ask: Ask, secrets: string[]) => Promise<Outcome>,
  ): Promise<Outcome> {
    const { tenant, state } = attempt;
    const url = URL.parse(address);
    if (!url || !/^https?:$/.test(url.protocol)) return failed('invalid-url', `${excerpt(address)} is not a valid URL`);
    if (url.username || url.password)
      return failed('invalid-url', 'Its URL holds a login; store that as a secret and name it in `credential`');
    if (!(await this.questions.ask(currentUser, { tenant, id: state.start.actor })))
      return failed('user-deleted', "The run's user has been deleted or disabled");

    const { secret, refusal } = await secretFor(this.questions, { tenant }, credential, url);
    if (refusal) return refusal;
    const secrets = secret ? [secret.value, secret.prefix + secret.value] : [];
    const credentials = secret ? { [secret.header.toLowerCase()]: secret.prefix + secret.value } : {};
    const hostRule = await this.outbound.hostRuleOf({ tenant });

    // Loaded on first use, since the SDK would slow every start.
    const { McpSession } = await import('./mcp-session.js');
    try {
      return await new McpSession(this.outbound, { url, credentials, timeoutMs, hostRule }, attempt).run((ask) =>
        work(ask, secrets),
      );
    } catch (error) {
      if (error instanceof OutboundError) return failed(error.code, redacted(error.message, secrets));
      if (!(error instanceof McpFailure)) throw error;
      const said = excerpt(redacted(error.said, secrets));
      return failed(error.code, error.message + (said && `: ${said}`));
    }
  }
}
