// A server may echo its key in a reply.
import { redacted } from '#contract/identity';

/** A shorter one is a placeholder such as "ollama", which a reply may well hold. */
const REAL_KEY_LENGTH = 12;

const isReal = (key: string | undefined): key is string => key !== undefined && key.length >= REAL_KEY_LENGTH;

export function withoutKey<T>(value: T, key: string | undefined): T {
  if (!isReal(key)) return value;
  const text = JSON.stringify(value);
  const clean = redacted(text, [key]);
  return clean === text ? value : (JSON.parse(clean) as T);
}

/** Takes a reply's pieces and passes on the text so far, but for an end that may turn out to be the key. */
export function screened(key: string | undefined, grown: (text: string) => void): (piece: string) => void {
  let [shown, held] = ['', ''];
  if (!isReal(key)) return (piece) => grown((shown += piece));
  return (piece) => {
    held = (held + piece).replaceAll(key, '[redacted]');
    let at = Math.max(held.length - key.length, 0);
    while (at < held.length && !(held[at] === key[0] && key.startsWith(held.slice(at)))) at++;
    grown((shown += held.slice(0, at)));
    held = held.slice(at);
  };
}
