import { repeated, selecting } from '../options.js';
import { clientCommand, command, connect, exitWith, type Connection } from '../program.js';
import type { AuditOptions } from './audit.js';
import type { ExportOptions } from './export.js';
import type { VerifyOptions } from './verify.js';

export function addProofCommands(): void {
  selecting(clientCommand('export [runs...]', 'Write runs with their proofs to a folder, as a file for each run'))
    .option('--agent <code>', "this agent's")
    .option('--workflow <code>', "this workflow's")
    .option('--all', 'every run that you may read')
    .option('-o, --out <folder>', 'where the files go', '.')
    .action(async (ids: string[], options: Connection & ExportOptions) =>
      exitWith((await import('./export.js')).exportRuns(connect(options), ids, options)),
    );
  command('verify <files...>', "Check exported runs' chains and signatures and replay them, with no server")
    .option('--key <key>', 'the signer to trust: a public key, or a kept checkpoint; repeatable', repeated)
    .action(async (files: string[], options: VerifyOptions) =>
      exitWith((await import('./verify.js')).verify(files, options)),
    );
  clientCommand('checkpoint [file]', 'Save a signed checkpoint of all events so far, to keep elsewhere').action(
    async (file: string | undefined, options: Connection) =>
      exitWith((await import('./audit.js')).saveCheckpoint(connect(options), file, options.json)),
  );
  clientCommand('audit', "Check all of a tenant's events against a checkpoint that was kept elsewhere")
    .option('--checkpoint <file>', 'the kept checkpoint')
    .option('--save <file>', 'if the audit passes, save the new checkpoint here')
    .action(async (options: Connection & AuditOptions) =>
      exitWith((await import('./audit.js')).audit(connect(options), options)),
    );
}
