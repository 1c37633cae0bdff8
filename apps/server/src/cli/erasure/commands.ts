import { repeated, selecting } from '../options.js';
import { clientCommand, connect, exitWith, type Connection } from '../program.js';
import { erase, listErasures, type EraseOptions } from './erase.js';
import { listHolds, placeHold, releaseHold, retention, type HoldOptions } from './holds.js';

const REASON = ['--reason <text>', 'why; it stays in the audit log, so do not name the person'] as const;

export function addErasureCommands(): void {
  clientCommand('erase [run]', "Erase a run, the runs with a label, or a user's content. This cannot be undone")
    .requiredOption(...REASON)
    .option('-l, --label <name=value>', 'the runs with this label; repeatable, and all must match', repeated)
    .option('--user <code>', "this user's content; of a deleted user, their name and address too")
    .option('--include-others-runs', "with --user: also other people's runs in which they had a task")
    .action((run: string | undefined, options: Connection & EraseOptions) =>
      exitWith(erase(connect(options), run, options)),
    );
  clientCommand('erasures', 'List the erasures that were ordered, newest first').action((options: Connection) =>
    exitWith(listErasures(connect(options), options)),
  );
  selecting(
    clientCommand('hold [run]', 'Place a legal hold on the runs that match, now or later; with no filter, on all'),
  )
    .option('--agent <code>', "this agent's")
    .option('--workflow <code>', "this workflow's")
    .requiredOption(...REASON)
    .action((run: string | undefined, options: Connection & HoldOptions) => placeHold(connect(options), run, options));
  clientCommand('holds', 'List the legal holds in force').action((options: Connection) =>
    listHolds(connect(options), options),
  );
  clientCommand('release <hold>', 'Release a legal hold')
    .requiredOption(...REASON)
    .action((id: string, options: Connection & HoldOptions) => releaseHold(connect(options), id, options));
  clientCommand('retention [days]', 'Show or set the days after which runs are erased; "off" keeps them').action(
    (days: string | undefined, options: Connection) => retention(connect(options), days, options),
  );
}
