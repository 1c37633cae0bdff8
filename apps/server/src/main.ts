import { Command, CommanderError } from 'commander';
import { readVariables, StartupError } from '#platform/settings';
import { ApiClient, CommandError } from './cli/api-client.js';
import type { ChatOptions } from './cli/chat.js';
import type { IngestOptions } from './cli/ingest/ingest.js';
import { listRuns, replay, run, showEvents, type ListOptions, type RunOptions } from './cli/run-commands.js';
import { printAside, printJson } from './cli/terminal.js';

const COULD_NOT = 2;
const EXIT_CODES = `
Exit codes:
  0  done
  1  the run failed or was cancelled, or its replay was not verified; a rebuild met something tampered with or lost;
     an ingest could not load or remove something; a workflow file is invalid
  2  the command could not do its work: bad usage or setting, no server, a refusal, or a file that cannot be read`;

interface Connection {
  url?: string;
  key?: string;
  json?: boolean;
}

function connect(options: Connection): ApiClient {
  const variables = readVariables();
  const key = options.key ?? variables.RUNLEDGER_KEY;
  if (!key) throw new CommandError('Give your key with --key or RUNLEDGER_KEY');
  const url = options.url ?? variables.RUNLEDGER_URL ?? `http://127.0.0.1:${variables.PORT ?? 4100}`;
  return new ApiClient(url.replace(/\/+$/, ''), key.trim());
}

const program = new Command('runledger')
  .description('AI agent workflows in which every step is an event that replays.')
  .addHelpText('afterAll', EXIT_CODES)
  .exitOverride();

const command = (usage: string, description: string): Command =>
  program.command(usage).description(description).option('--json', 'print JSON on standard output');
const clientCommand = (usage: string, description: string): Command =>
  command(usage, description)
    .option('--url <url>', 'the server (default: RUNLEDGER_URL, else http://127.0.0.1:4100)')
    .option('--key <key>', 'your key (default: RUNLEDGER_KEY)');
const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const exitWith = async (code: Promise<number>): Promise<void> => {
  process.exitCode = await code;
};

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
clientCommand('runs', 'List runs, newest first')
  .option('--agent <code>', "this agent's")
  .option('--status <status>', 'queued, running, waiting, completed, failed or cancelled')
  .option('--user <code>', "this user's")
  .option('-l, --label <name=value>', 'with this label; repeatable', repeated)
  .option('--from <time>', 'started on or after this day or time')
  .option('--to <time>', 'started on or before this day or time')
  .option('--limit <count>', 'at most this many', '20')
  .option('--after <run>', 'those older than this run')
  .action((options: Connection & ListOptions) => exitWith(listRuns(connect(options), options)));
clientCommand('events <run>', "Print a run's events; with --json, one on each line")
  .option('-f, --follow', 'go on until the run ends')
  .action((id: string, options: Connection) => exitWith(showEvents(connect(options), id, options)));
clientCommand('replay <run>', "Check a run's hash chain and replay it").action((id: string, options: Connection) =>
  exitWith(replay(connect(options), id, options)),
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
