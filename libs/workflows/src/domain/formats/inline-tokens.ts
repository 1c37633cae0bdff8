import { isObject, LIMITS, type Finding } from '#kernel';
import { Findings } from '../findings.js';
import { isBlank, JSON_SETTINGS } from '../written-values.js';

const TOKEN_FIELD = /^auth[-_]?token$/i;
/** A pattern and not a parser, since a draft's JSON text need not parse. */
const TOKEN_IN_TEXT = /auth[-_]?token["']?\s*[:=]\s*["']\s*[^"'\s]/i;

/** An element that an import keeps. Its children are looked at in their turn. */
function isTokenElement({ tag, text, children }: Record<string, unknown>): boolean {
  if (typeof tag !== 'string') return false;
  return TOKEN_FIELD.test(tag) ? !isBlank(text ?? children) : typeof text === 'string' && TOKEN_IN_TEXT.test(text);
}

function holdsToken(value: unknown, depth = 0): boolean {
  // Anything deeper is refused for its depth.
  if (typeof value !== 'object' || value === null || depth > LIMITS.jsonDepth) return false;
  if (Array.isArray(value)) return value.some((item) => holdsToken(item, depth + 1));
  if (isObject(value) && isTokenElement(value)) return true;
  return Object.entries(value).some(([name, item]) => {
    if (TOKEN_FIELD.test(name)) return !isBlank(item);
    return typeof item === 'string' ? JSON_SETTINGS.has(name) && TOKEN_IN_TEXT.test(item) : holdsToken(item, depth + 1);
  });
}

/** A definition is kept for good and every builder reads it, so no credential may enter one. */
export function findInlineTokens(definition: Record<string, unknown>): Finding[] {
  if (!holdsToken(definition)) return [];
  const findings = new Findings();
  const fault = 'must not hold an inline auth_token; store it as a secret and name that in "credential"';
  for (const node of Array.isArray(definition.nodes) ? definition.nodes : []) {
    if (!isObject(node) || typeof node.id !== 'string' || !holdsToken(node)) continue;
    const label = typeof node.label === 'string' && !isBlank(node.label) ? node.label : undefined;
    findings.about({ id: node.id, label }).error('inline-token', fault);
  }
  if (findings.errors.length === 0) findings.error('inline-token', `The workflow ${fault}`);
  return findings.errors;
}
