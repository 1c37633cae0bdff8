import type { Agent } from '#contract/agents';
import type { Run, RunEventView, RunSummary, Verdict } from '#contract/execution';
import type { Page } from '#kernel';
import { CommandError, runPath, type ApiClient } from '../api-client.js';
import { pairs, selectionOf, type SelectionOptions } from '../options.js';
import { itemsOf, queryOf } from '../pages.js';
import { siteToken } from '../program.js';
import { asText, print, printAside, printJson, show, table, type Output } from '../terminal.js';
import { eventLine, sourceLines, verdictLine } from './lines.js';

// Each gives its exit code: 1 when it did its work and the news is bad.

export interface RunOptions extends Output {
  workflow?: boolean;
  input?: string[];
  label?: string[];
}

export interface ListOptions extends Output, SelectionOptions {
  limit?: string;
  after?: string;
}

async function firstVariable(api: ApiClient, code: string, { workflow }: RunOptions): Promise<string> {
  const agent = workflow ? undefined : await api.call<Agent>('GET', `/v1/agents/${encodeURIComponent(code)}`);
  const [name] = agent?.inputVariables ?? [];
  if (name === undefined)
    throw new CommandError(`"${code}" declares no input variable for the text; use --input NAME=VALUE`);
  return name;
}

export async function run(
  api: ApiClient,
  code: string,
  text: string | undefined,
  options: RunOptions,
): Promise<number> {
  const input = pairs('--input', options.input);
  if (text !== undefined) input.unshift([await firstVariable(api, code, options), text]);
  const started = await api.call<Run>('POST', '/v1/runs', {
    [options.workflow ? 'workflow' : 'agent']: code,
    input: Object.fromEntries(input),
    labels: Object.fromEntries(pairs('--label', options.label)),
    onBehalfOf: siteToken(),
  });
  return followToEnd(api, started, options);
}

export async function followToEnd(api: ApiClient, { id }: Run, options: Output): Promise<number> {
  printAside(`Run ${id}`);
  for await (const event of api.follow(id)) printAside(eventLine(event));

  const ended = await api.call<Run>('GET', runPath(id));
  if (options.json) {
    printJson(ended);
  } else if (ended.status === 'completed') {
    print(asText(ended.output));
    for (const line of sourceLines(ended)) printAside(line);
  } else {
    printAside(ended.error?.message ?? `The run was ${ended.status}`);
  }
  return ended.status === 'completed' ? 0 : 1;
}

export async function listRuns(api: ApiClient, options: ListOptions): Promise<number> {
  const query = queryOf({ ...selectionOf(options), limit: options.limit, after: options.after });
  const page = await api.call<Page<RunSummary>>('GET', `/v1/runs?${query}`);
  const rows = page.items.map((run) => [
    run.id,
    run.createdAt,
    run.status,
    `${run.workflow} v${run.version}`,
    run.user,
  ]);
  show(options, page, rows.length > 0 ? table(['RUN', 'STARTED', 'STATUS', 'WORKFLOW', 'USER'], rows) : 'No runs.');
  if (page.next && !options.json) printAside(`There are more: add --after ${page.next}`);
  return 0;
}

export const storedEvents = (api: ApiClient, id: string): AsyncGenerator<RunEventView> =>
  itemsOf(api, `${runPath(id)}/events`);

export async function showEvents(api: ApiClient, id: string, options: Output & { follow?: boolean }): Promise<number> {
  for await (const event of options.follow ? api.follow(id) : storedEvents(api, id))
    show(options, event, eventLine(event));
  return 0;
}

export async function replay(api: ApiClient, id: string, options: Output): Promise<number> {
  const verdict = await api.call<Verdict>('POST', `${runPath(id)}/replay`);
  show(options, verdict, verdictLine(verdict));
  return verdict.verified ? 0 : 1;
}
