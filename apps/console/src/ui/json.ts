import type { Json } from '#kernel';

/** Text as it is, and anything else as JSON. */
export const asText = (value: unknown): string =>
  typeof value === 'string' ? value : value === undefined ? '' : JSON.stringify(value, null, 2);

/** Undefined when the text is not JSON. */
export function jsonIn(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

export const NOT_JSON = 'This is not valid JSON';

export const jsonFault = (text: string): string | undefined => (jsonIn(text) === undefined ? NOT_JSON : undefined);
