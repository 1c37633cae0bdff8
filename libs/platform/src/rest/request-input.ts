import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { HEADER_OF, invalid, isObject, parseSentJson, RunledgerError, utf8Text, type RoutedOperation } from '#kernel';
import { inputLayout, type InputField, type JsonSchema } from './input-layout.js';

export const bodyText = (body: unknown): string => (body instanceof Uint8Array ? utf8Text(body, 'The body') : '');

/** A URL has only text. What does not convert stays text, for the schema to refuse by name. */
export function fromUrl(value: unknown, schema: JsonSchema | undefined): unknown {
  if (schema?.type === 'array') return [value].flat();
  if (value === '') return undefined;
  if (schema?.type === 'boolean' && typeof value === 'string' && /^(true|false)$/i.test(value))
    return value.toLowerCase() === 'true';
  const numeric = schema?.type === 'integer' || schema?.type === 'number';
  return numeric && typeof value === 'string' && !Number.isNaN(Number(value)) ? Number(value) : value;
}

function bodyFields(body: unknown, { foreign }: RoutedOperation['http']): [string, unknown][] {
  const text = bodyText(body);
  const value = text.trim() ? parseSentJson(text, 'The body') : {};
  if (foreign?.recognises(value)) return [[foreign.field, value]];
  if (!isObject(value)) throw new RunledgerError('malformed', 'The body must be a JSON object');
  return Object.entries(value);
}

/** Makes the function that gathers an operation's input from a request. */
export function inputReader(operation: RoutedOperation): (request: FastifyRequest) => Record<string, unknown> {
  const { http, output } = operation;
  const fields = new Map<string, InputField>(inputLayout(operation).map((field) => [field.name, field]));
  const headers = Object.entries(HEADER_OF).filter(([name]) => fields.has(name));
  const hasBody = http.method === 'POST' || http.method === 'PUT';
  // What GET gave can be sent back with PUT: its read-only fields are passed over. Any other stranger is refused.
  const shown = http.method === 'PUT' && output instanceof z.ZodObject ? Object.keys(output.shape) : [];
  const readOnly = new Set(shown.filter((name) => fields.get(name)?.place !== 'body'));

  const typed = ([name, value]: [string, unknown]): [string, unknown] => [
    name,
    fromUrl(value, fields.get(name)?.schema),
  ];

  return (request) => {
    const query = Object.entries(request.query as Record<string, unknown>);
    if (hasBody && query[0]) {
      const [field] = query[0];
      throw invalid([{ code: 'unknown-field', message: `${field}: this route takes no query parameters`, field }]);
    }
    const given: [string, unknown][] = http.file
      ? [[http.file, bodyText(request.body)]]
      : hasBody
        ? bodyFields(request.body, http).filter(([name]) => !readOnly.has(name))
        : query.map(typed);
    for (const [name, header] of headers) {
      const value = request.headers[header.toLowerCase()];
      if (value !== undefined) given.push([name, value]);
    }
    return Object.fromEntries([...given, ...Object.entries(request.params as Record<string, string>).map(typed)]);
  };
}
