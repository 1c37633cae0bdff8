import { Command } from 'commander';
import { readVariables } from '#platform/settings';
import { ApiClient, CommandError } from './api-client.js';

const EXIT_CODES = `
Exit codes:
  0  done
  1  the news is bad: a run failed or was cancelled, a check or a backtest did not pass, something was tampered with
     or lost, an ingest could not load or remove something, a file is invalid, or a definition differs from its file
  2  the command could not do its work: bad usage or setting, no server, a refusal, or a file that cannot be read`;

export interface Connection {
  url?: string;
  key?: string;
  json?: boolean;
}

export function connect(options: Connection): ApiClient {
  const variables = readVariables();
  const key = options.key ?? variables.RUNLEDGER_KEY;
  if (!key) throw new CommandError('Give your key with --key or RUNLEDGER_KEY');
  const url = options.url ?? variables.RUNLEDGER_URL ?? `http://127.0.0.1:${variables.PORT ?? 4100}`;
  return new ApiClient(url.replace(/\/+$/, ''), key.trim());
}

export const program = new Command('runledger')
  .description('AI agent workflows in which every step is an event that replays.')
  .addHelpText('afterAll', EXIT_CODES)
  .exitOverride();

export const command = (usage: string, description: string): Command =>
  program.command(usage).description(description).option('--json', 'print JSON on standard output');
export const clientCommand = (usage: string, description: string): Command =>
  command(usage, description)
    .option('--url <url>', 'the server (default: RUNLEDGER_URL, else http://127.0.0.1:4100)')
    .option('--key <key>', 'your key (default: RUNLEDGER_KEY)');
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const exitWith = async (code: Promise<number>): Promise<void> => {
  process.exitCode = await code;
};

/** The options that choose runs, as `selectionOf` reads them. */
export const selecting = (base: Command): Command =>
  base
    .option('--status <status>', 'queued, running, waiting, completed, failed or cancelled')
    .option('--user <code>', "this user's")
    .option('--approver <code>', 'those in which this user completed a task')
    .option('--document <code>', 'those that drew on this document')
    .option('-l, --label <name=value>', 'with this label; repeatable', repeated)
    .option('--from <time>', 'started on or after this day or time')
    .option('--to <time>', 'started on or before this day or time');
