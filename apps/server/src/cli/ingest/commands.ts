import { repeated } from '../options.js';
import { clientCommand, connect, exitWith, type Connection } from '../program.js';
import type { IngestOptions } from './ingest.js';

export function addIngestCommand(): void {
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
      exitWith((await import('./ingest.js')).ingest(connect(options), path, options)),
    );
}
