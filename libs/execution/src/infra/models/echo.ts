// What a server wants back with a message. The reasoning is stored once, in the reply, and the echo points into it.
import { isObject, type JsonObject } from '#kernel';
import type { Message } from '../../domain/events.js';

export interface Echo {
  /** Chat Completions: the message's unknown fields, and those of each of its calls. */
  fields?: object;
  calls?: object[];
  /** Responses: its reasoning items. */
  items?: object[];
}

const POINTER = '$reasoning';
/** A shorter text takes no more room than a pointer. */
const WORTH_POINTING = 32;

export function packed(echo: Echo, reasoning: string): JsonObject | undefined {
  let from = 0;
  const text = JSON.stringify(echo, (_name, value: unknown) => {
    if (typeof value !== 'string' || value.length < WORTH_POINTING) return value;
    // It is all of the reasoning, or its next part. A search for each string would take quadratic time.
    const at = [0, from, from + 1].find((place) => reasoning.startsWith(value, place));
    if (at === undefined) return value;
    from = at + value.length;
    return { [POINTER]: [at, from] };
  });
  return text === '{}' ? undefined : (JSON.parse(text) as JsonObject);
}

/** Only a tool turn needs it. */
export function unpacked({ echo, reasoning = '', toolCalls }: Message<string>): Echo {
  if (!echo || !toolCalls?.length) return {};
  return JSON.parse(JSON.stringify(echo), (_name, value: unknown) =>
    isObject(value) && Array.isArray(value[POINTER]) ? reasoning.slice(...(value[POINTER] as number[])) : value,
  ) as Echo;
}
