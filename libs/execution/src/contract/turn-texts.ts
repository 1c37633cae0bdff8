// The two texts of a turn. Stored digests cover them, so for the same run these must give the same for ever.
import { isObject, type Json, type JsonObject } from '#kernel';

const MESSAGE_NAMES = ['user_prompt', 'userPrompt', 'request', 'prompt', 'query', 'question', 'message', 'messages'];
/** What a deep agent gives beside its answer. */
const ASIDES = new Set(['sources', 'todos', 'metadata']);

const namesSession = (name: string): boolean => name === 'session_id' || name === 'sessionId';
const written = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** The input variable that holds the user's message. */
export const messageVariableOf = (names: readonly string[]): string | undefined =>
  names.find((name) => !namesSession(name));

/** Of a list of messages, what the last one says. */
function lastSaid(value: Json): Json | undefined {
  const last = Array.isArray(value) ? value.at(-1) : undefined;
  return isObject(last) && typeof last.role === 'string' ? last.content : undefined;
}

export function messageText(input: JsonObject, variable?: string): string {
  const fields = new Map(Object.entries(input).filter(([name]) => !namesSession(name)));
  const name = variable ?? (fields.size === 1 ? [...fields.keys()][0] : MESSAGE_NAMES.find((each) => fields.get(each)));
  const value = name === undefined ? Object.fromEntries(fields) : (fields.get(name) ?? '');
  return written(lastSaid(value) ?? value);
}

/** A deep agent's output holds its whole conversation, with the passages that it found. Only its answer is kept. */
function bare(value: Json): Json {
  if (Array.isArray(value)) return lastSaid(value) ?? value.map(bare);
  if (!isObject(value)) return value;
  if (typeof value.content === 'string' && Array.isArray(value.messages))
    return value.structured_response ?? value.content;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, bare(field)]));
}

/** The text that objects only wrap. */
function wrapped(value: Json): string | undefined {
  if (!isObject(value)) return typeof value === 'string' ? value : undefined;
  const [only, other] = Object.entries(value).filter(([name]) => !namesSession(name) && !ASIDES.has(name));
  return only && !other ? wrapped(only[1]) : undefined;
}

export function answerText(output: Json): string {
  const answer = bare(output ?? '');
  return wrapped(answer) ?? written(answer);
}
