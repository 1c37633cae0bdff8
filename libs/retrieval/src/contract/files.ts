import { z } from 'zod';
import { ByCodeIfMatch, defineOperation, Finding, LIMITS, Title } from '#kernel';
import { Collection, DocumentMetadata, DocumentSummary, PATH_LENGTH } from './documents.js';
import { SpelledReaders } from './readers.js';

export type FileFormat = 'text' | 'markdown' | 'html' | 'pdf' | 'docx';

const EXTENSIONS: [FileFormat | 'json-lines', string[]][] = [
  ['text', ['.txt', '.text']],
  ['markdown', ['.md', '.markdown']],
  ['html', ['.html', '.htm', '.xhtml']],
  ['pdf', ['.pdf']],
  ['docx', ['.docx']],
  ['json-lines', ['.jsonl', '.ndjson', '.jsonl.gz', '.ndjson.gz']],
];

export const KNOWN_EXTENSIONS = EXTENSIONS.flatMap(([, endings]) => endings).join(' ');

export function formatOf(name: string): FileFormat | 'json-lines' | undefined {
  const lower = name.toLowerCase();
  return EXTENSIONS.find(([, endings]) => endings.some((ending) => lower.endsWith(ending)))?.[0];
}

const Path = z.string().min(1).max(PATH_LENGTH);

const Upload = z.strictObject({
  content: z
    .union([z.instanceof(Uint8Array), z.base64()], { error: 'must be a string in Base64' })
    .describe("The file's bytes, as a string in Base64"),
  readers: SpelledReaders,
  collection: Collection.optional().describe('What the file is loaded with. Only its own documents are then replaced'),
  takeOver: z.boolean().default(false).describe('Replace a document of another collection, or of none, too'),
});
export type Upload = z.infer<typeof Upload>;

export const UploadedFile = z
  .object({
    outcome: z.enum(['added', 'changed', 'unchanged']),
    document: DocumentSummary,
    warnings: z.array(Finding),
  })
  .meta({ id: 'UploadedFile' });
export type UploadedFile = z.infer<typeof UploadedFile>;

export const uploadFile = defineOperation({
  name: 'uploadFile',
  kind: 'command',
  summary: 'Store a text, Markdown, HTML, PDF or DOCX file as a document, and index it',
  permission: 'documents:write',
  http: { method: 'PUT', path: '/v1/documents/{code}/file', upload: 'content' },
  input: ByCodeIfMatch.extend({
    name: Path.optional().describe("The file's name or path, whose extension gives its format. By default the code"),
    title: Title.optional().describe("By default the file's own title, or else its name"),
    ...DocumentMetadata.shape,
    ...Upload.shape,
  }),
  output: UploadedFile,
});

export const SkippedLine = z
  .object({ line: z.int(), code: z.string(), message: z.string() })
  .meta({ id: 'SkippedLine' });
export type SkippedLine = z.infer<typeof SkippedLine>;

export const ImportedDocuments = z
  .object({ added: z.int(), changed: z.int(), unchanged: z.int(), skipped: z.array(SkippedLine) })
  .meta({ id: 'ImportedDocuments' });
export type ImportedDocuments = z.infer<typeof ImportedDocuments>;

/** For the lines that have none of their own. */
export const LineDefaults = DocumentMetadata.pick({ type: true, tags: true, dataSource: true }).extend({
  readers: SpelledReaders,
});
export type LineDefaults = z.infer<typeof LineDefaults>;

export const importDocuments = defineOperation({
  name: 'importDocuments',
  kind: 'command',
  summary: `Store each of up to ${LIMITS.importLines} JSON Lines, plain or gzipped, as a document. Bad lines are skipped`,
  permission: 'documents:write',
  http: { method: 'POST', path: '/v1/documents', upload: 'content' },
  input: LineDefaults.extend({
    name: Path.default('documents.jsonl').describe("The file's name or path, which is kept as the documents' origin"),
    ...Upload.shape,
  }),
  output: ImportedDocuments,
});
