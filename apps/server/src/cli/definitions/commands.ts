import { clientCommand, connect, exitWith, type Connection } from '../program.js';
import type { ApplyOptions } from './apply.js';

// They bring the workflow compiler, so they are loaded only when they are used.
export function addDefinitionCommands(): void {
  clientCommand('pull <dir>', "Write the tenant's agents, workflows, blueprints and data sources to a folder").action(
    async (dir: string, options: Connection) =>
      exitWith((await import('./pull.js')).pull(connect(options), dir, options)),
  );
  clientCommand('apply <dir>', "Make the tenant's definitions like those in a folder, and show the difference")
    .option('--dry-run', 'only show the difference')
    .option('--check', 'like --dry-run, and exit with 1 if there is a difference')
    .option('--prune', 'also remove the definitions that have no file')
    .action(async (dir: string, options: Connection & ApplyOptions) =>
      exitWith((await import('./apply.js')).apply(connect(options), dir, options)),
    );
}
