// Reads servers' refusals. They share no codes, so it goes by their words.
import { excerpt, redacted } from '#contract/identity';
import { isObject, mayPass } from '#kernel';
import { WINDOW_EXCEEDED } from '../../domain/agents/shortening.js';
import { failed } from '../../domain/effects.js';
import { retryAfterMs } from '../effects/refusals.js';
import type { Feature } from './dialect.js';
import type { Fault } from './answer-reader.js';

export type Failed = ReturnType<typeof failed>;

const TOO_LONG =
  /context[_ ]?(length|window|size)|maximum (context|model|prompt) length|max_model_len|(prompt|input) is too long|too many (input )?tokens|exceeds the maximum number of tokens/i;
const NOT_TAKEN = /support|not (permitted|allowed|enabled)|unknown|unrecognized|extra|requires/i;

const NAMES: Record<Feature, RegExp> = {
  usage: /stream_options|include_usage/,
  max_tokens: /max_completion_tokens/,
  'encrypted-reasoning': /encrypted content is not supported|reasoning\.encrypted_content|["']include["']/i,
  schema: /response_format|json[_ ]schema|text\.format|structured output|grammar/i,
  echo: /reasoning_(content|details)|["'.]reasoning["']|extra_content/,
  tools: /\btools\b(?![.[])|tool[_ ](choice|use|calling)|function[_ ]calling/i,
};

/** The message of an error, in whichever of the usual shapes it came. */
function wordsOf(body: string): string {
  try {
    let error: unknown = JSON.parse(body);
    if (Array.isArray(error)) [error] = error as unknown[];
    while (isObject(error)) error = error.response ?? error.error ?? error.message ?? error.detail;
    return typeof error === 'string' ? error : body;
  } catch {
    return body;
  }
}

/** Which of these, if any, the server turned the request down for. llama.cpp says so with 500, and OpenRouter with 404. */
export function refusedFeature(fault: Fault, used: readonly Feature[]): Feature | undefined {
  if (fault.is !== 'refusal' || ![400, 404, 422, 500, 501].includes(fault.status ?? 0)) return undefined;
  if (TOO_LONG.test(fault.body)) return undefined;
  const words = wordsOf(fault.body);
  const isNamed = (feature: Feature): boolean =>
    NAMES[feature].test(words) && (!['tools', 'echo'].includes(feature) || NOT_TAKEN.test(words));
  return used.find(isNamed);
}

export function failureOf(fault: Fault, apiKey = ''): Failed {
  const told = (text: string): string => excerpt(redacted(text, [apiKey]));
  if (fault.is === 'fault') return failed(fault.code, told(fault.message), fault.retryable);

  const { status, headers, body } = fault;
  const words = told(wordsOf(body));
  const message = status ? `The model's server answered ${status} ${words}` : `The model's server broke off: ${words}`;
  if (status === 413 || (status !== 429 && TOO_LONG.test(body))) return failed(WINDOW_EXCEEDED, message);
  const hasQuota = !body.includes('insufficient_quota');
  if (!status) return failed('model-unreachable', message, hasQuota);
  return failed(
    status === 429 ? 'model-rate-limit' : 'model-refused',
    message,
    mayPass(status) && hasQuota,
    retryAfterMs((name) => headers?.[name]),
  );
}
