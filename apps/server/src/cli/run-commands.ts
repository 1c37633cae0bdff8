import type { Agent } from '#contract/agents';
import type { Run, RunEventView, RunSummary, Verdict } from '#contract/execution';
import type { Page } from '#kernel';
import { CommandError, type ApiClient } from './api-client.js';
import { asText, eventLine, print, printAside, printJson, runTable, sourceLines, verdictLine } from './terminal.js';

// Each gives its exit code: 1 when it did its work and the news is bad.

interface Output {
  json?: boolean;
}

export interface RunOptions extends Output {
  workflow?: boolean;
  input?: string[];
  label?: string[];
}

export type SelectionOptions = Partial<Record<(typeof SELECTORS)[number], string>> & { label?: string[] };

export interface ListOptions extends Output, SelectionOptions {
  limit?: string;
  after?: string;
}

const SELECTORS = ['agent', 'workflow', 'status', 'user', 'approver', 'document', 'from', 'to'] as const;

export function pairs(option: string, given: string[] = []): [string, string][] {
  return given.map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new CommandError(`${option} takes NAME=VALUE, not "${pair}"`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
}

/** As the API takes it, in a body or through `queryOf`. */
export function selectionOf(options: SelectionOptions): SelectionOptions {
  const label = pairs('--label', options.label).map(([name, value]) => `${name}:${value}`);
  return { ...Object.fromEntries(SELECTORS.map((name) => [name, options[name]])), label };
}

export function queryOf(fields: Record<string, string | number | string[] | undefined>): string {
  const given = Object.entries(fields).flatMap(([name, value = []]) =>
    [value].flat().map((each): [string, string] => [name, String(each)]),
  );
  return new URLSearchParams(given).toString();
}

export const runPath = (id: string): string => `/v1/runs/${encodeURIComponent(id)}`;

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
    // Not an option, which every user of the machine could read in the list of processes.
    onBehalfOf: process.env.RUNLEDGER_SITE_TOKEN,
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
  if (options.json) printJson(page);
  else print(page.items.length > 0 ? runTable(page.items) : 'No runs.');
  if (page.next && !options.json) printAside(`There are more: add --after ${page.next}`);
  return 0;
}

export async function* storedEvents(api: ApiClient, id: string): AsyncGenerator<RunEventView> {
  for (let after: string | null = '0'; after !== null;) {
    const page: Page<RunEventView> = await api.call('GET', `${runPath(id)}/events?after=${after}`);
    yield* page.items;
    after = page.next;
  }
}

export async function showEvents(
  api: ApiClient,
  id: string,
  { json, follow }: Output & { follow?: boolean },
): Promise<number> {
  for await (const event of follow ? api.follow(id) : storedEvents(api, id)) {
    if (json) printJson(event);
    else print(eventLine(event));
  }
  return 0;
}

export async function replay(api: ApiClient, id: string, { json }: Output): Promise<number> {
  const verdict = await api.call<Verdict>('POST', `${runPath(id)}/replay`);
  if (json) printJson(verdict);
  else print(verdictLine(verdict));
  return verdict.verified ? 0 : 1;
}
