import { isObject, LIMITS, type Finding } from '#kernel';
import { Findings } from '../findings.js';
import { unwrapped } from '../groups/param-reader.js';
import { CREDENTIALS_IN_URL } from '../validation/url.js';
import { fromJsonText, isBlank, JSON_SETTINGS } from '../written-values.js';

const TOKEN_FIELD = /^auth[-_]?token$/i;
/** A pattern and not a parser, since a draft's JSON text need not parse. */
const TOKEN_IN_TEXT = /auth[-_]?token["']?\s*[:=]\s*(?:\{\s*["']value["']\s*:\s*)?["']\s*[^"'\s]/i;
const URL_FIELD = /^server[-_]?url$/i;
const URL_IN_TEXT = /server[-_]?url["']?\s*[:=]\s*(?:\{\s*["']value["']\s*:\s*)?["']([^"']*)/gi;
/** A shorter token turns up by chance. */
const UNMISTAKABLE_LENGTH = 12;

/** Whether a field is a credential. `within` is the name of the object that has it. */
type Test = (name: string, value: unknown, within: string) => boolean;

function holds(value: unknown, test: Test, within = '', depth = 0): boolean {
  // Anything deeper is refused for its depth.
  if (typeof value !== 'object' || value === null || depth > LIMITS.jsonDepth) return false;
  if (Array.isArray(value)) return value.some((item) => test('', item, within) || holds(item, test, '', depth + 1));
  return Object.entries(value).some(
    ([name, item]) =>
      test(name, item, within) || holds(JSON_SETTINGS.has(name) ? fromJsonText(item) : item, test, name, depth + 1),
  );
}

/** An element that an import keeps. Its children are looked at in their turn. */
function isTokenElement({ tag, text, children }: Record<string, unknown>): boolean {
  if (typeof tag !== 'string') return false;
  return TOKEN_FIELD.test(tag) ? !isBlank(text ?? children) : typeof text === 'string' && TOKEN_IN_TEXT.test(text);
}

/** A JSON Schema may describe the field without giving it a value. */
const onlyDescribes = (schema: unknown): boolean =>
  isObject(schema) && ['default', 'const', 'enum', 'examples', 'value'].every((name) => isBlank(schema[name]));

const isToken: Test = (name, value, within) => {
  if (TOKEN_FIELD.test(name))
    return !isBlank(unwrapped(value).value) && !(within === 'properties' && onlyDescribes(value));
  if (isObject(value)) return isTokenElement(value);
  return typeof value === 'string' && JSON_SETTINGS.has(name) && TOKEN_IN_TEXT.test(value);
};

/** An `@` before the path. In an address that does not parse, anywhere: a password may hold a slash. */
function hasLogin(written: unknown): boolean {
  if (typeof written !== 'string') return false;
  const url = written.replace(/\{\{[^{}]*\}\}/g, '1').trim();
  const parsed = /^https?:/i.test(url) ? URL.parse(url) : null;
  return parsed ? parsed.username + parsed.password !== '' : url.lastIndexOf('@') > 0;
}

const isLogin: Test = (name, value) => {
  if (URL_FIELD.test(name)) return hasLogin(isObject(value) ? value.value : value);
  if (typeof value !== 'string' || !JSON_SETTINGS.has(name)) return false;
  return [...value.matchAll(URL_IN_TEXT)].some(([, url]) => hasLogin(url));
};

/** The setting, or the param, of a node that holds it. */
function fieldHolding(node: Record<string, unknown>, test: Test): string | undefined {
  const nameIn = (fields: unknown): string | undefined =>
    isObject(fields) ? Object.keys(fields).find((name) => holds({ [name]: fields[name] }, test)) : undefined;
  const param = nameIn(fromJsonText(node.params));
  return param === undefined ? nameIn(node) : `params.${param}`;
}

type Report = (node: { id: string; label?: string }, field: string | undefined) => void;

/** Names the innermost nodes that hold it, and says whether there are any. */
function blame(workflow: unknown, prefix: string, test: Test, report: Report): boolean {
  let found = false;
  for (const node of isObject(workflow) && Array.isArray(workflow.nodes) ? workflow.nodes : []) {
    if (!isObject(node) || typeof node.id !== 'string' || !holds(node, test)) continue;
    const [id, label] = [prefix + node.id, typeof node.label === 'string' ? node.label.trim() : ''];
    if (!blame(fromJsonText(node.workflow), `${id}/`, test, report))
      report({ id, label: label || undefined }, fieldHolding(node, test));
    found = true;
  }
  return found;
}

/** A definition is kept for good and every builder reads it, so no credential may enter one, nor a copy of one moved. */
export function findCredentials(definition: Record<string, unknown>, moved: readonly string[]): Finding[] {
  const findings = new Findings();
  const advice = 'store it as a secret and name that in "credential"';
  const telling = [...new Set(moved)].filter(({ length }) => length >= UNMISTAKABLE_LENGTH);
  const isCopy: Test = (_name, value) => typeof value === 'string' && telling.some((token) => value.includes(token));
  const rules: [code: string, Test, fault: string][] = [
    [
      'inline-token',
      isToken,
      `must not hold an inline auth_token, unless that is plain text on an MCP server with a fixed server_url and no credential; ${advice}`,
    ],
    ['inline-token', isCopy, "must not hold a copy of an MCP server's auth_token"],
    [CREDENTIALS_IN_URL, isLogin, `must not have a user name or password in a server_url; ${advice}`],
  ];
  // One pass for a file that has none, as nearly all do.
  if (!holds(definition, (...field) => rules.some(([, test]) => test(...field)))) return [];
  for (const [code, test, fault] of rules) {
    if (
      holds(definition, test) &&
      !blame(definition, '', test, (node, field) => findings.about(node).error(code, fault, field))
    )
      findings.error(code, `The workflow ${fault}`);
  }
  return findings.errors;
}
