import { hash } from 'node:crypto';
import { z } from 'zod';
import { Code, isObject, LIMITS, parseSentJson, parseOrRefuse, RunledgerError, Title } from '#kernel';
import { DocumentMetadata, type LineDefaults, type SkippedLine } from '../../contract/index.js';
import { linesOf } from './lines-of.js';
import { requireLength, unreadable } from './reading.js';

// The server and `runledger ingest` both read with this, so they agree on what each line is.

export { unpacked } from './lines-of.js';

const MESSAGE_LENGTH = 500;
const utf8 = new TextDecoder('utf-8', { fatal: true });

const LineDocument = DocumentMetadata.extend({ code: Code, title: Title, text: z.string() });
export type LineDocument = z.infer<typeof LineDocument>;

export interface GoodLine {
  line: number;
  document: LineDocument;
  source: string;
  digest: string;
}

export interface BadLine extends SkippedLine {
  /** The code that the line gives, if that much of it can be read. */
  meant?: string;
}

export function skippedLine(line: number, error: unknown): SkippedLine {
  if (!(error instanceof RunledgerError)) throw error;
  return { line, code: error.findings?.[0]?.code ?? error.code, message: error.message.slice(0, MESSAGE_LENGTH) };
}

function textOf(bytes: Buffer | undefined): string {
  if (!bytes) throw unreadable('too-large', `The line is longer than ${LIMITS.bodyBytes} bytes`);
  try {
    return utf8.decode(bytes).trim();
  } catch {
    const message =
      'The line is not valid UTF-8: it may be in Windows-1252 or another older encoding; save it as UTF-8';
    throw unreadable('unsupported-encoding', message);
  }
}

/** Takes BEIR's names for ours, and passes over what only a reply has. Any other field may be a misspelt `readers`. */
function fieldsOf(source: string): Record<string, unknown> {
  const value = parseSentJson(source, 'The line');
  if (!isObject(value)) throw new RunledgerError('malformed', 'The line must be a JSON object');
  const { _id, id, metadata, version: _version, updatedAt: _updatedAt, origin: _origin, ...own } = value;
  const given = own.code ?? _id ?? id;
  const code = Number.isSafeInteger(given) ? String(given) : given;
  const untitled = (own.title ?? '') === '';
  return { ...own, code, title: untitled ? code : own.title, fields: own.fields ?? metadata ?? undefined };
}

function read(line: number, bytes: Buffer | undefined, defaults: LineDefaults): GoodLine | BadLine | undefined {
  let meant: string | undefined;
  try {
    const source = textOf(bytes);
    if (!source) return undefined;
    const fields = fieldsOf(source);
    if (fields.code === undefined) throw new RunledgerError('invalid', 'The line has no "code", "_id" or "id"');
    meant = Code.safeParse(fields.code).data;
    const document = parseOrRefuse(LineDocument, { ...defaults, ...fields });
    requireLength(document.text.length);
    return { line, document, source, digest: hash('sha256', source, 'hex') };
  } catch (error) {
    return { ...skippedLine(line, error), meant };
  }
}

/** Each line that is not empty, as a document or as the reason why it is none. A fault of the whole file is thrown. */
export async function* documentsIn(
  chunks: AsyncIterable<Buffer>,
  defaults: LineDefaults,
  maxLines = Infinity,
): AsyncGenerator<GoodLine | BadLine> {
  let line = 0;
  for await (const bytes of linesOf(chunks, LIMITS.bodyBytes)) {
    if (++line > maxLines)
      throw unreadable('too-large', `The file has more than ${maxLines} lines; split it, or use runledger ingest`);
    const found = read(line, bytes, defaults);
    if (found) yield found;
  }
}
