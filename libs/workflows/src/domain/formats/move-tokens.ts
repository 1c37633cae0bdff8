// An MCP server's inline `auth_token` leaves the definition, which names a secret in its place.
import { putSecret, type InlineToken } from '#contract/identity';
import { isObject, LIMITS, type Json, type JsonObject } from '#kernel';
import { isEmpty } from '../../contract/index.js';
import { readParam, unwrapped } from '../groups/param-reader.js';
import { fromJsonText } from '../written-values.js';
import { plainName } from './node-graph/vocabulary.js';

export interface MovedToken extends InlineToken {
  /** The id in the plan of the node that held it. */
  node: string;
}

/** Names the secret for the token at this place in the list. */
export type SecretNamer = (index: number) => string;

/** Undefined where a run would work it out. */
function literal(written: Json | undefined): Json | undefined {
  let isRefused = false;
  const param = readParam(written ?? null, { resolve: (name) => name, refuse: () => void (isRefused = true) });
  return 'is' in param && !(isRefused as boolean) ? param.is : undefined;
}

/** The token, if it is plain text that a header can carry, for one known origin. */
function movable(params: JsonObject): (InlineToken & { replaces: string[] }) | undefined {
  const named = (wanted: string): string[] => Object.keys(params).filter((name) => plainName(name) === wanted);
  const [tokens, urls, credentials] = [named('auth_token'), named('server_url'), named('credential')];
  if (tokens.length !== 1 || urls.length !== 1) return undefined;
  if (credentials.map((name) => literal(params[name])).some((code) => code === undefined || !isEmpty(code)))
    return undefined;
  const token = literal(params[tokens[0] ?? '']);
  // A reference may stand in the path. One before it leaves no origin.
  const { value: url } = unwrapped(params[urls[0] ?? '']);
  if (typeof token !== 'string' || typeof url !== 'string') return undefined;
  const origin = URL.parse(url.trim().replace(/\{\{[^{}]*\}\}/g, '{}'))?.origin;
  if (origin === undefined || /[{}]/.test(origin)) return undefined;
  const { data } = putSecret.input.safeParse({ code: 'any', origin, value: token.replace(/^\s*Bearer\s+/i, '') });
  return data && { origin, value: data.value, replaces: [...tokens, ...credentials] };
}

/** A token that cannot be moved stays, and is refused. */
export function moveTokens(
  definition: JsonObject,
  nameOf: SecretNamer,
): { definition: JsonObject; tokens: MovedToken[] } {
  const tokens: MovedToken[] = [];

  function inNode(node: JsonObject, prefix: string, depth: number): JsonObject {
    const id = prefix + (typeof node.id === 'string' ? node.id : '');
    const [before, inner] = [tokens.length, fromJsonText(node.workflow)];
    if (isObject(inner) && depth < LIMITS.jsonDepth) {
      const workflow = inWorkflow(inner as JsonObject, `${id}/`, depth + 1);
      if (tokens.length > before) return { ...node, workflow };
    }
    const params = plainName(node.type) === 'mcp_server' ? fromJsonText(node.params) : undefined;
    const token = isObject(params) && tokens.length < LIMITS.listLength && movable(params as JsonObject);
    if (!token) return node;
    tokens.push({ node: id, origin: token.origin, value: token.value });
    const others = Object.entries(params as JsonObject).filter(([name]) => !token.replaces.includes(name));
    return { ...node, params: { ...Object.fromEntries(others), credential: nameOf(before) } };
  }

  function inWorkflow(workflow: JsonObject, prefix: string, depth: number): JsonObject {
    const { nodes } = workflow;
    if (!Array.isArray(nodes)) return workflow;
    return { ...workflow, nodes: nodes.map((node) => (isObject(node) ? inNode(node, prefix, depth) : node)) };
  }

  return { definition: inWorkflow(definition, '', 0), tokens };
}
