// The kinds of value that settings have. Each is read from text.
import { z } from 'zod';

export const number = z.coerce.number('must be a number');
export const flag = z.stringbool('must be true or false');
export const webAddress = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// address' });

/** In any letter case. */
export const oneOf = <const Words extends readonly [string, ...string[]]>(
  ...words: Words
): z.ZodType<Words[number], string> => z.string().toLowerCase().pipe(z.enum(words));

export function listOf<S extends z.ZodType<unknown, string>>(item: S): z.ZodType<z.output<S>[], string> {
  const split = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
  return z
    .string()
    .transform(split)
    .pipe(z.array<z.ZodType<z.output<S>, string>>(item as z.ZodType<z.output<S>, string>));
}
