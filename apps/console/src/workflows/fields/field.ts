import type { z } from 'zod';
import { inWords } from '../../ui/words';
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

export const labelFor = (name: string, schema: Schema): string => schema.title ?? inWords(name);
