import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { HEADER_OF, LIMITS, parseJson, RunledgerError, type Caller, type RoutedOperation } from '#kernel';
import { inputLayout, type InputField } from './input-layout.js';
import { fromUrl } from './request-input.js';
import { UploadTurns } from './upload-turns.js';

// A route whose body is a file's bytes, as `curl -T` sends them.

const turns = new UploadTurns();
const held = new WeakMap<FastifyRequest, () => void>();

export const UPLOAD_OPTIONS = {
  bodyLimit: LIMITS.fileBytes,
  /** Until its turn, a body stays with its sender. */
  async preParsing(request: FastifyRequest): Promise<void> {
    const bytes = Number(request.headers['content-length'] ?? LIMITS.fileBytes);
    // It is about to be refused unread.
    if (bytes > LIMITS.fileBytes) return;
    held.set(request, await turns.take(request.getDecorator<Caller>('principal').tenant, bytes));
    // The parser would wait for ever, and keep the turn.
    if (request.raw.destroyed) throw new RunledgerError('malformed', 'The connection ended before the file was read');
  },
  /** Not when the connection closes: the work on a file holds its bytes also after its sender has left. */
  onSend(request: FastifyRequest, _reply: FastifyReply, _payload: unknown, done: () => void): void {
    held.get(request)?.();
    held.delete(request);
    done();
  },
  errorHandler(error: FastifyError): never {
    if (error.statusCode !== 413) throw error;
    throw new RunledgerError('too-large', `The file is larger than ${LIMITS.fileBytes} bytes`);
  },
};

export const UPLOAD_BODY = {
  required: true,
  description: `The file, of at most ${LIMITS.fileBytes} bytes`,
  content: { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } },
};

/** All but the file. In a URL, an object is JSON text. */
export function uploadParameters(operation: RoutedOperation): InputField[] {
  return inputLayout(operation).flatMap((field): InputField[] => {
    if (field.name === operation.http.upload) return [];
    if (field.place !== 'body') return [field];
    const { type, description } = field.schema;
    const text = {
      type: 'string',
      description,
      ...(type === 'object' && { contentMediaType: 'application/json' }),
    } as const;
    return [{ ...field, place: 'query', schema: type === 'array' || type === 'boolean' ? field.schema : text }];
  });
}

/** What does not convert stays text, for the schema to refuse by name. */
function fromQuery(value: unknown, field: InputField | undefined): unknown {
  if (field?.schema.type === 'array' || field?.schema.type === 'boolean') return fromUrl(value, field.schema);
  return field?.schema.contentMediaType && typeof value === 'string' ? parseJson(value, field.name) : value;
}

export function uploadReader(
  operation: RoutedOperation,
  file: string,
): (request: FastifyRequest) => Record<string, unknown> {
  const fields = new Map(uploadParameters(operation).map((field) => [field.name, field]));
  const headers = Object.entries(HEADER_OF).filter(([name]) => fields.has(name));

  return (request) => {
    // Its boundaries would be taken for the file's text.
    if (/^multipart\//i.test(request.headers['content-type'] ?? ''))
      throw new RunledgerError(
        'malformed',
        'Send the file itself as the body, not a form: with curl, -T FILE and not -F',
      );
    const given = Object.entries(request.query as Record<string, unknown>).map(([name, value]): [string, unknown] => [
      name,
      fromQuery(value, fields.get(name)),
    ]);
    for (const [name, header] of headers) {
      const value = request.headers[header.toLowerCase()];
      if (value !== undefined) given.push([name, value]);
    }
    return { ...Object.fromEntries(given), ...(request.params as object), [file]: request.body ?? new Uint8Array() };
  };
}
