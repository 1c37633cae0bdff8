import { subtle } from 'node:crypto';
import { win32 } from 'node:path';
import { Injectable } from '@nestjs/common';
import { invalid, LIMITS, type Caller, type InputOf } from '#kernel';
import { Handles } from '#platform';
import { formatOf, KNOWN_EXTENSIONS, uploadFile, type FileFormat, type UploadedFile } from '../../contract/index.js';
import { ReaderNames } from '../../infra/reader-names.js';
import { FileReader } from '../../infra/readers/file-reader.js';
import { unreadable } from '../../infra/readers/reading.js';
import { filled, summary } from '../document-rules.js';
import { DocumentWriter } from '../document-writer.js';
import { bytesOf, mayLoad } from './loading.js';

function requireFormat(name: string): FileFormat {
  const format = formatOf(name);
  if (format && format !== 'json-lines') return format;
  const message = format
    ? 'JSON Lines hold many documents: send them to POST /v1/documents'
    : `"${name}" is of no type that is read; \`name\` must end in one of ${KNOWN_EXTENSIONS}`;
  throw invalid([{ code: 'unknown-type', message, field: 'name' }]);
}

/** Either kind of slash ends a folder's name. */
const titleFrom = (path: string): string => win32.parse(path).name.slice(0, LIMITS.titleLength).toWellFormed();

@Injectable()
export class UploadHandlers {
  constructor(
    private readonly reader: FileReader,
    private readonly writer: DocumentWriter,
    private readonly names: ReaderNames,
  ) {}

  @Handles(uploadFile)
  async upload(caller: Caller, input: InputOf<typeof uploadFile>): Promise<UploadedFile> {
    const { code, name: path = code, collection = null } = input;
    const format = requireFormat(path);
    const readers = await this.names.withIds(caller.tenant, input.readers);
    const bytes = bytesOf(input);
    if (bytes.length === 0) throw unreadable('no-text', 'The file is empty');
    const { title, text, warnings = [] } = await this.reader.read(bytes, { format });
    if (!text.trim()) throw unreadable('no-text', 'The file has no text');

    const digest = Buffer.from(await subtle.digest('SHA-256', bytes)).toString('hex');
    const origin = { kind: 'file', collection, path, digest } as const;
    const written = await this.writer.put(caller, {
      fields: { code, title: input.title ?? title ?? titleFrom(path), ...filled(input), readers, origin },
      text,
      onlyChanges: true,
      check: mayLoad(caller, input, input.ifMatch),
    });
    await this.writer.searchable(caller.tenant, [written]);
    return { outcome: written.outcome, document: summary(written.row, input.readers), warnings };
  }
}
