import type { z } from 'zod';
import { fieldsOf } from '../model/flow';

export type Schema = z.core.JSONSchema.JSONSchema;

export interface FieldProps {
  label: string;
  description?: string;
  schema: Schema;
  value: unknown;
  /** Undefined unsets it. */
  onChange: (value: unknown) => void;
}

export const propertiesOf = (schema: Schema): [string, Schema][] =>
  Object.entries(fieldsOf(schema.properties)) as [string, Schema][];
export const itemsOf = (schema: Schema): Schema => fieldsOf(schema.items);

/** `excludeInitiator` and `max_turns` as words, unless the schema has a title. */
export function labelFor(name: string, schema: Schema): string {
  const words = name.replace(/(?<=[a-z\d])(?=[A-Z])|_/g, ' ').toLowerCase();
  return schema.title ?? words.charAt(0).toUpperCase() + words.slice(1);
}

export const asJson = (value: unknown): string =>
  value === undefined ? '' : typeof value === 'string' ? value : JSON.stringify(value, null, 2);
