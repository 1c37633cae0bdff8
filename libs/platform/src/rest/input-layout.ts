import { z } from 'zod';
import type { RoutedOperation } from '#kernel';

export const ON_BEHALF_OF = 'Liferay-AI-Hub-Cell-On-Behalf-Of';

/** Input fields that travel as headers, in whichever operation has them. */
export const HEADER_OF: Readonly<Record<string, string>> = {
  ifMatch: 'If-Match',
  idempotencyKey: 'Idempotency-Key',
  lastEventId: 'Last-Event-ID',
  onBehalfOf: ON_BEHALF_OF,
};

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface InputField {
  name: string;
  place: 'path' | 'header' | 'query' | 'body' | 'file';
  schema: JsonSchema;
  required: boolean;
}

function placeOf(name: string, { method, path, file }: RoutedOperation['http']): InputField['place'] {
  if (path.includes(`{${name}}`)) return 'path';
  if (name in HEADER_OF) return 'header';
  if (name === file) return 'file';
  return method === 'GET' || method === 'DELETE' ? 'query' : 'body';
}

/** Where each field of an operation's input stands in an HTTP request. */
export function inputLayout({ input, http }: RoutedOperation): InputField[] {
  return Object.entries<z.ZodType>(input.shape).map(([name, field]) => {
    const { $schema: _dialect, ...schema } = z.toJSONSchema(field, { io: 'input', unrepresentable: 'any' });
    return { name, place: placeOf(name, http), schema, required: !field.safeParse(undefined).success };
  });
}
