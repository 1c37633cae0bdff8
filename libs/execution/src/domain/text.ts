import type { Json } from '#kernel';

/** A place in the payload of an earlier event of the same run. `output` and `arguments` are first put together from their own parts. */
export interface Ref {
  seq: number;
  path: (string | number)[];
}

/** Text as it is stored: literals and references, so that no event repeats a long value. */
export type Part = string | (Ref & { escape?: 'json' });

/** A value, and where the ledger has it. */
export interface Sourced<T extends Json = Json> {
  value: T;
  ref: Ref;
}

export type Resolve = (ref: Ref) => Json;

/** Up to this length the text takes less room than a reference to it. */
export const LONGEST_COPY = 48;

export function asText(value: Json, escape?: 'json'): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return escape ? JSON.stringify(text).slice(1, -1) : text;
}

let lastParsed: { text: string; value: unknown } | undefined;

/** A path that goes on within a text reads it as JSON: that is how a tool call's arguments are stored. */
function opened(inner: unknown): Record<string | number, unknown> {
  if (typeof inner !== 'string') return inner as Record<string | number, unknown>;
  if (lastParsed?.text !== inner) lastParsed = { text: inner, value: JSON.parse(inner) };
  return lastParsed.value as Record<string | number, unknown>;
}

export function valueAt(payload: unknown, path: Ref['path']): Json {
  return path.reduce((inner, key) => opened(inner)[key], payload) as Json;
}

export function join(parts: readonly Part[], resolve: Resolve): string {
  return parts.map((part) => (typeof part === 'string' ? part : asText(resolve(part), part.escape))).join('');
}

/** Gathers parts, and knows how long their text is without building it. */
export class Composition {
  readonly parts: Part[] = [];
  length = 0;

  literal(text: string): this {
    const last = this.parts.at(-1);
    if (typeof last === 'string') this.parts[this.parts.length - 1] = last + text;
    else if (text) this.parts.push(text);
    this.length += text.length;
    return this;
  }

  quote({ value, ref }: Sourced, escape?: 'json'): this {
    const text = asText(value, escape);
    if (text.length <= LONGEST_COPY) return this.literal(text);
    this.parts.push(escape ? { ...ref, escape } : ref);
    this.length += text.length;
    return this;
  }
}
