import { Command } from 'commander';
import { readVariables } from '#platform/settings';
import { ApiClient, CommandError } from './api-client.js';
import type { Output } from './terminal.js';

const EXIT_CODES = `
Exit codes:
  0  done
  1  the news is bad: a run failed or was cancelled, a check or a backtest did not pass, something was tampered with
     or lost, an ingest could not load or remove something, a file is invalid, or a definition differs from its file
  2  the command could not do its work: bad usage or setting, no server, a refusal, or a file that cannot be read`;

export interface Connection extends Output {
  url?: string;
  key?: string;
}

export function connect(options: Connection): ApiClient {
  const variables = readVariables();
  const key = options.key ?? variables.RUNLEDGER_KEY;
  if (!key) throw new CommandError('Give your key with --key or RUNLEDGER_KEY');
  const url = options.url ?? variables.RUNLEDGER_URL ?? `http://127.0.0.1:${variables.PORT ?? 4100}`;
  return new ApiClient(url.replace(/\/+$/, ''), key.trim());
}

/** The user's token for a connected site. It is no option, which every user of the machine could read in the list of processes. */
export const siteToken = (): string | undefined => readVariables().RUNLEDGER_SITE_TOKEN;

export const program = new Command('runledger')
  .description('AI agent workflows in which every step is an event that replays.')
  .addHelpText('afterAll', EXIT_CODES)
  .exitOverride();

export const command = (usage: string, description: string, group = program): Command =>
  group.command(usage).description(description).option('--json', 'print JSON on standard output');

const callingWith =
  (key: string) =>
  (usage: string, description: string, group = program): Command =>
    command(usage, description, group)
      .option('--url <url>', 'the server (default: RUNLEDGER_URL, else http://127.0.0.1:4100)')
      .option('--key <key>', key);
export const clientCommand = callingWith('your key (default: RUNLEDGER_KEY)');
export const operatorCommand = callingWith(
  "the operator key (default: RUNLEDGER_OPERATOR_KEY, else the data folder's)",
);

export const exitWith = async (code: Promise<number>): Promise<void> => {
  process.exitCode = await code;
};
