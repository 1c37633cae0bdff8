import { readFile } from 'node:fs/promises';
import { SingleBar } from 'cli-progress';
import type { BacktestItem, BacktestReport } from '#contract/execution';
import { messageOf, utf8Text, type Json } from '#kernel';
import { CommandError, type ApiClient } from '../api-client.js';
import { selectionOf, type SelectionOptions } from '../options.js';
import { asText, oneLine, print, printJson } from '../terminal.js';

const RUNS_AT_ONCE = 200;
const SHOWN = 20;
const EXCERPT = 100;

const FAILING = ['changed-path', 'changed-output', 'diverged'] as const;

export interface BacktestOptions extends SelectionOptions {
  json?: boolean;
  test?: string;
  file?: string;
  ranVersion?: number;
  limit: number;
  liveModelTokens: number;
  allow?: string[];
}

async function definitionIn(file: string): Promise<string> {
  try {
    return utf8Text(await readFile(file), 'It');
  } catch (error) {
    throw new CommandError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

/** Two texts from shortly before where they first differ. */
function parting(was: Json, now: Json): string[] {
  const [a, b] = [asText(was), asText(now)];
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const from = Math.max(0, at - EXCERPT / 4);
  const cut = (text: string): string =>
    (from > 0 ? '…' : '') + text.slice(from, from + EXCERPT) + (text.length > from + EXCERPT ? '…' : '');
  return [`    was: ${cut(a)}`, `    now: ${cut(b)}`];
}

function linesOf({ run, outcome, path, result, request, reason }: BacktestItem): string[] {
  const way = ({ to, transition }: NonNullable<typeof path>['was']): string => transition ?? to.join(', ');
  return [
    `${run}  ${outcome}${reason ? `: ${reason}` : ''}`,
    ...(path ? [`  ${path.node} leaves by ${way(path.now)}, not by ${way(path.was)}`] : []),
    ...(request ? [`  ${request.node} asks something new`, ...parting(request.was, request.now)] : []),
    ...(result ? ['  the result differs', ...parting(result.was, result.now)] : []),
  ].map(oneLine);
}

async function gather(api: ApiClient, code: string, options: BacktestOptions): Promise<BacktestReport> {
  const { test: version, file, limit, liveModelTokens } = options;
  const definition = file === undefined ? undefined : await definitionIn(file);
  const runs = { ...selectionOf(options), version: options.ranVersion };
  const page = (done: number, spent: number, after?: string): Promise<BacktestReport> =>
    api.call('POST', `/v1/workflows/${encodeURIComponent(code)}/backtest`, {
      version,
      definition,
      runs,
      after,
      limit: Math.min(RUNS_AT_ONCE, limit - done),
      liveModelTokens: Math.max(Math.min(liveModelTokens, 1), liveModelTokens - spent),
    });
  const report = await page(0, 0);
  const done = (): number => Object.values(report.counts).reduce((sum, count) => sum + count);
  const bar = new SingleBar({ format: '{bar} {value}/{total} runs', noTTYOutput: true, notTTYSchedule: 2000 });
  bar.start(Math.min(report.total, limit), done());
  try {
    while (report.next !== null && done() < limit) {
      const more = await page(done(), report.liveTokens, report.next);
      if (more.planDigest !== report.planDigest)
        throw new CommandError('The draft was changed during the backtest; start it again');
      for (const name of Object.keys(more.counts) as (keyof typeof more.counts)[])
        report.counts[name] += more.counts[name];
      report.items.push(...more.items);
      report.liveCalls += more.liveCalls;
      report.liveTokens += more.liveTokens;
      report.next = more.next;
      bar.update(done());
    }
  } finally {
    bar.stop();
  }
  return report;
}

export async function backtest(api: ApiClient, code: string, options: BacktestOptions): Promise<number> {
  const allowed = (options.allow ?? []).flatMap((list) => list.toLowerCase().split(/[\s,]+/));
  const unknown = allowed.find((name) => !FAILING.some((known) => known === name));
  if (unknown !== undefined) throw new CommandError(`--allow takes ${FAILING.join(', ')}, not "${unknown}"`);
  const report = await gather(api, code, options);
  const { same, changedPath, changedOutput, diverged, skipped } = report.counts;
  if (options.json) {
    printJson(report);
  } else {
    const items = report.items.toSorted((a, b) => Number(a.outcome === 'skipped') - Number(b.outcome === 'skipped'));
    for (const line of items.slice(0, SHOWN).flatMap(linesOf)) print(line);
    if (items.length > SHOWN) print(`and ${items.length - SHOWN} more; --json lists them all`);
    print(
      `Same: ${same}. Changed path: ${changedPath}. Changed output: ${changedOutput}. Diverged: ${diverged}. Skipped: ${skipped}.`,
    );
    if (report.liveCalls > 0) print(`Live model calls: ${report.liveCalls}, with ${report.liveTokens} tokens.`);
    if (report.next !== null) print(`These are the newest of ${report.total} runs; --limit takes more.`);
  }
  // A gate that tested nothing must not open.
  if (same + changedPath + changedOutput + diverged === 0)
    throw new CommandError('No run was tested: the filters select no ended run that you may read');
  return report.items.some(({ outcome }) => outcome !== 'skipped' && !allowed.includes(outcome)) ? 1 : 0;
}
