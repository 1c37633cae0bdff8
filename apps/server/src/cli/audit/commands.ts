import { clientCommand, connect, exitWith, type Connection } from '../program.js';
import { showLog, type LogOptions } from './log.js';
import { saveReport, type ReportOptions } from './report.js';

export function addAuditCommands(): void {
  clientCommand('report <run>', 'Save a run and its child runs as one page of HTML')
    .option('-o, --output <file>', 'the file, or - for standard output (default: run-RUN.html)')
    .action((id: string, options: Connection & ReportOptions) => exitWith(saveReport(connect(options), id, options)));
  clientCommand('audit-log', "List the newest changes and reads of other people's runs, or export them all")
    .option('--actor <code>', 'what this user did')
    .option('--type <type>', 'events of this type, such as RunsRead')
    .option('--kind <kind>', 'of this kind of thing, such as agent, document, user or run')
    .option('--code <code>', 'of the thing of that kind with this code')
    .option('--run <run>', 'what people did to this run, and who read it')
    .option('--from <time>', 'on or after this day or time')
    .option('--to <time>', 'on or before this day or time')
    .option('--limit <count>', 'at most this many (default: 20)')
    .option('--after <next>', 'go on from the page before')
    .option('--format <format>', 'export all that match, oldest first, as jsonl or csv')
    .option('-o, --output <file>', 'export to this file; one that ends in .csv needs no --format')
    .action((options: Connection & LogOptions) => exitWith(showLog(connect(options), options)));
}
