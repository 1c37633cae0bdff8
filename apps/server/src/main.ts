import { CommanderError, InvalidArgumentError } from 'commander';
import { StartupError } from '#platform/settings';
import { CommandError } from './cli/api-client.js';
import { addAuditCommands } from './cli/audit/commands.js';
import { addBackupCommands } from './cli/backup/commands.js';
import { addHostingCommands } from './cli/hosting/commands.js';
import { addDefinitionCommands } from './cli/definitions/commands.js';
import { addErasureCommands } from './cli/erasure/commands.js';
import { addProofCommands } from './cli/proof/commands.js';
import {
  clientCommand,
  command,
  connect,
  exitWith,
  program,
  repeated,
  selecting,
  type Connection,
} from './cli/program.js';
import type { BacktestOptions } from './cli/backtest.js';
import { fork, retry, type ForkOptions } from './cli/origin-commands.js';
import type { ChatOptions } from './cli/chat.js';
import type { IngestOptions } from './cli/ingest/ingest.js';
import { listRuns, replay, run, showEvents, type ListOptions, type RunOptions } from './cli/run-commands.js';
import { printAside, printJson } from './cli/terminal.js';

const COULD_NOT = 2;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text.trim())) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

// The server's modules take a second to load, so only the commands that need them do.
command('serve', 'Migrate the database and serve. Settings come from the environment and .env').action(
  async (options: { json?: boolean }) => exitWith((await import('./cli/serve.js')).serve(options)),
);
command('demo', 'Set up a demo tenant, put a question to its agent as two users, and keep serving')
  .option('--exit', 'stop after the answers')
  .action(async (options: { json?: boolean; exit?: boolean }) =>
    exitWith((await import('./cli/demo.js')).demo(options)),
  );
command('rebuild', 'Make every read model again from the events, with the settings of serve')
  .option('--tenant <code>', "only this tenant's")
  .action(async (options: { json?: boolean; tenant?: string }) =>
    exitWith((await import('./cli/rebuild.js')).rebuild(options)),
  );
command('validate <files...>', "Check workflow files, native or in Liferay's XML or JSON, with no server").action(
  async (files: string[], options: { json?: boolean }) =>
    exitWith((await import('./cli/validate.js')).validate(files, options)),
);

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
    exitWith((await import('./cli/chat.js')).chat(connect(options), code, options)),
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
    exitWith((await import('./cli/backtest.js')).backtest(connect(options), code, options)),
  );
clientCommand('ingest <path>', 'Load a file or folder: text, Markdown, HTML, PDF, DOCX and JSON Lines (also .gz)')
  .requiredOption('--readers <who>', 'everyone, nobody, or a list such as role:hr,user:ann; repeatable', repeated)
  .option('--data-source <code>', 'put the documents in this data source, not in the library')
  .option('--type <type>', "the documents' type")
  .option('--tag <tag>', 'a tag for each document; repeatable', repeated)
  .option('--collection <name>', "what the documents belong to (default: the folder's full path)")
  .option('--take-over', 'replace documents of the same code that belong to another collection, or to none')
  .option('--prune', "remove the collection's documents whose files or lines are gone")
  .option('--prune-all', 'prune even if that removes every document that the collection had')
  .action(async (path: string, options: Connection & IngestOptions) =>
    exitWith((await import('./cli/ingest/ingest.js')).ingest(connect(options), path, options)),
  );

addAuditCommands();
addProofCommands();
addErasureCommands();
addHostingCommands();
addDefinitionCommands();
addBackupCommands();

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : COULD_NOT;
  if (error instanceof CommandError || error instanceof StartupError) {
    printAside(error.message);
    if (error instanceof CommandError && error.problem && process.argv.includes('--json')) printJson(error.problem);
  } else if (!(error instanceof CommanderError)) {
    console.error(error);
  }
}
