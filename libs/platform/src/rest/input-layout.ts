import { z } from 'zod';
import { placeOf, type Place, type RoutedOperation } from '#kernel';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface InputField {
  name: string;
  place: Place;
  schema: JsonSchema;
  required: boolean;
}

/** Where each field of an operation's input stands in an HTTP request. */
export function inputLayout({ input, http }: RoutedOperation): InputField[] {
  return Object.entries<z.ZodType>(input.shape).map(([name, field]) => {
    const { $schema: _dialect, ...schema } = z.toJSONSchema(field, { io: 'input', unrepresentable: 'any' });
    return { name, place: placeOf(name, http), schema, required: !field.safeParse(undefined).success };
  });
}
