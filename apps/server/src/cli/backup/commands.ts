import { command, exitWith, operatorCommand, type Connection } from '../program.js';

export function addBackupCommands(): void {
  command('backup <file>', 'Write the whole database to a new file, with the settings of serve').action(
    async (file: string, options: { json?: boolean }) => exitWith((await import('./backup.js')).backup(file, options)),
  );
  command('restore <file>', 'Load a backup into a new data folder or an empty PostgreSQL database, and leave it paused')
    .option('--check', 'only read the file through, and say whether it is whole')
    .action(async (file: string, options: { json?: boolean; check?: boolean }) =>
      exitWith((await import('./restore.js')).restoreFile(file, options)),
    );
  command(
    'mark-restored',
    'Pause a database that came back by point-in-time recovery or as a copy of its files',
  ).action(async (options: { json?: boolean }) => exitWith((await import('./restore.js')).markRestored(options)));
  operatorCommand('resume', 'Let a restored installation act again. Effects since its backup may repeat').action(
    async (options: Connection) => exitWith((await import('./resume.js')).resume(options)),
  );
}
