// What the two APIs have in common.
import type { ModelReply, ModelRequest, ToolCall } from '../../domain/events.js';

export type Tokens = Record<'inputTokens' | 'outputTokens', number | null>;

/** What a server may turn out to refuse. */
export type Feature = 'usage' | 'max_tokens' | 'encrypted-reasoning' | 'echo' | 'tools' | 'schema';

export interface Asking extends Pick<ModelRequest<string>, 'messages' | 'tools' | 'schema'> {
  model: string;
  maxTokens: number | undefined;
  refuses: (feature: Feature) => boolean;
}

/** Puts a streamed reply together. */
export interface Gatherer {
  /** Takes an event of the stream, or a whole reply. Gives the text that it adds. */
  add(event: object): string;
  /** Undefined until the server has said that it is done: a stream that is cut off ends without any error. */
  reply(): ModelReply | undefined;
  readonly tokens: Tokens;
  /** How many characters it holds so far. Infinity once it has too many tool calls. */
  readonly length: number;
  /** The addresses of the pictures that came with it, usually `data:` ones. */
  readonly pictures: readonly string[];
}

export interface Dialect {
  path: string;
  body(asking: Asking): object;
  gatherer(model: string): Gatherer;
}

const count = (tokens: unknown): number | null =>
  Number.isSafeInteger(tokens) && Number(tokens) >= 0 ? Number(tokens) : null;

export const tokensOf = (input?: unknown, output?: unknown): Tokens => ({
  inputTokens: count(input),
  outputTokens: count(output),
});

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Some servers give an object in place of its JSON. */
export const argumentsOf = (given: unknown): string =>
  typeof given === 'string' ? given : given === undefined || given === null ? '' : JSON.stringify(given);

export function isJsonObject(text: string): boolean {
  try {
    return JSON.stringify(JSON.parse(text)).startsWith('{');
  } catch {
    return false;
  }
}

/** Servers refuse a conversation that holds a broken call, although their own model made it. Its answer names the fault. */
export function repeatable({ name, arguments: given }: ToolCall): Omit<ToolCall, 'id'> {
  return { name: name.replace(/[^\w-]/g, '_').slice(0, 64) || 'tool', arguments: isJsonObject(given) ? given : '{}' };
}
