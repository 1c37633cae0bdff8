import { CommanderError } from 'commander';
import { StartupError } from '#platform/settings';
import { CommandError } from './cli/api-client.js';
import { addAuditCommands } from './cli/audit/commands.js';
import { addBackupCommands } from './cli/backup/commands.js';
import { addDefinitionCommands } from './cli/definitions/commands.js';
import { addErasureCommands } from './cli/erasure/commands.js';
import { addHostingCommands } from './cli/hosting/commands.js';
import { addIngestCommand } from './cli/ingest/commands.js';
import { command, exitWith, program } from './cli/program.js';
import { addProofCommands } from './cli/proof/commands.js';
import { addRunCommands } from './cli/runs/commands.js';
import { printAside, printJson } from './cli/terminal.js';

const COULD_NOT = 2;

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

addRunCommands();
addIngestCommand();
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
