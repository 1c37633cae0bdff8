import { repeated, selecting, wholeNumber } from '../options.js';
import { clientCommand, connect, exitWith, type Connection } from '../program.js';
import type { BacktestOptions } from './backtest.js';
import type { ChatOptions } from './chat.js';
import { fork, retry, type ForkOptions } from './fork.js';
import { listRuns, replay, run, showEvents, type ListOptions, type RunOptions } from './runs.js';

export function addRunCommands(): void {
  clientCommand(
    'run <agent> [text]',
    'Run an agent, with live progress on standard error. The text is its first input variable',
  )
    .option('-i, --input <name=value>', 'an input variable; repeatable', repeated)
    .option('-l, --label <name=value>', 'a label; repeatable', repeated)
    .option('--workflow', 'the code names a workflow')
    .action((code: string, text: string | undefined, options: Connection & RunOptions) =>
      exitWith(run(connect(options), code, text, options)),
    );
  clientCommand('chat <agent>', 'Chat with an agent. Each line of standard input is a message')
    .option('--chat <id>', 'go on with this chat')
    .option('-i, --input <name=value>', 'another input variable, sent with each message; repeatable', repeated)
    .action(async (code: string, options: Connection & ChatOptions) =>
      exitWith((await import('./chat.js')).chat(connect(options), code, options)),
    );
  selecting(clientCommand('runs', 'List runs, newest first'))
    .option('--agent <code>', "this agent's")
    .option('--limit <count>', 'at most this many', '20')
    .option('--after <run>', 'those older than this run')
    .action((options: Connection & ListOptions) => exitWith(listRuns(connect(options), options)));
  clientCommand('events <run>', "Print a run's events; with --json, one on each line")
    .option('-f, --follow', 'go on until the run ends')
    .action((id: string, options: Connection) => exitWith(showEvents(connect(options), id, options)));
  clientCommand('replay <run>', "Check a run's hash chain and replay it").action((id: string, options: Connection) =>
    exitWith(replay(connect(options), id, options)),
  );
  clientCommand('fork <run> <node>', 'Run one of your runs again from a node. Earlier results are reused')
    .option('-s, --set <name=value>', 'a changed variable, as text; repeatable', repeated)
    .option('--variables <json>', 'changed variables of any type, as a JSON object')
    .option('--step <number>', "which of the node's steps, in a loop (default: the first)", wholeNumber)
    .option('--to-version <number>', "the workflow's version (default: the run's own)", wholeNumber)
    .action((id: string, node: string, options: Connection & ForkOptions) =>
      exitWith(fork(connect(options), id, node, options)),
    );
  clientCommand('retry <run>', "Go on from a failed run's failed step").action((id: string, options: Connection) =>
    exitWith(retry(connect(options), id, options)),
  );
  selecting(
    clientCommand(
      'backtest <workflow>',
      'Test a change on the recorded answers of past runs. Exits with 1 if any would differ',
    ),
  )
    .option('--test <version>', 'the version to test (default: draft)')
    .option('--file <path>', 'test this workflow file in its place')
    .option('--ran-version <number>', 'the runs of this version', wholeNumber)
    .option('--limit <count>', 'at most this many runs, the newest first', wholeNumber, 1000)
    .option(
      '--live-model-tokens <count>',
      'send new requests to their models while this many tokens last',
      wholeNumber,
      0,
    )
    .option('--allow <outcomes>', 'exit with 0 despite changed-path, changed-output or diverged; repeatable', repeated)
    .action(async (code: string, options: Connection & BacktestOptions) =>
      exitWith((await import('./backtest.js')).backtest(connect(options), code, options)),
    );
}
