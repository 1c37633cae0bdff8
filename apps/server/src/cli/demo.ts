import type { Run, RunEventView, Verdict } from '#contract/execution';
import { parseEnvironment, readVariables } from '#platform/settings';
import { startServer, type RunningServer } from '../start-server.js';
import { ApiClient, CommandError } from './api-client.js';
import { provideDemoTenant, type DemoKeys } from './demo-tenant.js';
import { eventLine, sourceLines, verdictLine } from './runs/lines.js';
import { storedEvents } from './runs/runs.js';
import { untilSignalled } from './serve.js';
import { asText, print, printAside, printJson } from './terminal.js';

const QUESTION = 'How many weeks of parental leave can I take?';
const REQUEST = { agent: 'support', input: { request: QUESTION }, wait: 300 };
/** A developer's shell often has these set for another project. */
const NOT_FOR_THE_DEMO = /^(DATABASE_|KAFKA_|RUNLEDGER_ROLES$)/;

interface Tour {
  url: string;
  keys: DemoKeys & { operator: string };
  /** Links that sign in to the console. */
  console: DemoKeys;
  found: boolean;
  runs: { employee: Run; hr: Run };
  events: RunEventView[];
  verdict: Verdict;
  curl: string;
}

async function takeTour(server: RunningServer): Promise<Tour> {
  const { url } = server;
  const { keys, found } = await provideDemoTenant(server);
  const ask = (key: string): Promise<Run> => new ApiClient(url, key).call('POST', '/v1/runs', REQUEST);
  const runs = { employee: await ask(keys.employee), hr: await ask(keys.hr) };
  const employee = new ApiClient(url, keys.employee);
  const events: RunEventView[] = [];
  for await (const event of storedEvents(employee, runs.employee.id)) events.push(event);
  const verdict = await employee.call<Verdict>('POST', `/v1/runs/${runs.employee.id}/replay`);
  const curl = `curl ${url}/v1/runs -H 'Authorization: Bearer ${keys.employee}' -H 'Content-Type: application/json' -d '${JSON.stringify(REQUEST)}'`;
  // A fragment is not sent, so the key reaches no proxy's log.
  const link = (key: string): string => `${url}/sign-in#key=${key}`;
  const links = { admin: link(keys.admin), employee: link(keys.employee), hr: link(keys.hr) };
  const { operator } = server.settings.keys;
  return { url, keys: { ...keys, operator }, console: links, found, runs, events, verdict, curl };
}

function answerLines(who: string, run: Run): string[] {
  const answer =
    run.status === 'completed' ? asText(run.output) : `The run is ${run.status}. ${run.error?.message ?? ''}`;
  return [`== As ${who} ==`, '', answer, '', ...sourceLines(run), ''];
}

function tell(tour: Tour, { folder, settings }: RunningServer): string[] {
  const { url, keys, found, runs, events, verdict, curl } = tour;
  const model = settings.env.OPENAI_MODEL ?? 'offline (built in: it quotes passages; set OPENAI_MODEL for a real one)';
  return [
    '',
    `${found ? 'Found' : 'Set up'} the demo tenant in ${folder?.path ?? ''}`,
    `Model: ${model}`,
    `Question: ${QUESTION}`,
    '',
    ...answerLines('an employee', runs.employee),
    ...answerLines('an HR officer', runs.hr),
    `== The ledger of the employee's run ${runs.employee.id} ==`,
    '',
    ...events.map(eventLine),
    '',
    `Replay: ${verdictLine(verdict)}`,
    '',
    `== Serving at ${url} (API reference: ${url}/docs); Ctrl-C stops ==`,
    '',
    ...Object.entries(keys).map(([holder, key]) => `${`${holder} key:`.padEnd(14)}${key}`),
    '',
    curl,
    '',
    `Open the console, signed in as the admin:\n${tour.console.admin}`,
  ];
}

export async function demo({ json, exit }: { json?: boolean; exit?: boolean }): Promise<number> {
  const variables = Object.entries(readVariables()).filter(([name]) => !NOT_FOR_THE_DEMO.test(name));
  const env = parseEnvironment({ RUNLEDGER_LOG_LEVEL: 'warn', ...Object.fromEntries(variables) });
  printAside('Starting the embedded database…');
  const server = await startServer(env, { allowSelf: true });
  try {
    const tour = await takeTour(server).catch((error: unknown) => {
      if (!(error instanceof CommandError)) throw error;
      throw new CommandError(
        `${error.message}\nThe demo's data has been changed. Use "serve", or another RUNLEDGER_DATA_DIR.`,
      );
    });
    const signalled = exit ? undefined : untilSignalled();
    if (json) printJson(tour);
    else print(tell(tour, server).join('\n'));
    await signalled;
    return tour.verdict.verified && Object.values(tour.runs).every(({ status }) => status === 'completed') ? 0 : 1;
  } finally {
    await server.stop();
  }
}
