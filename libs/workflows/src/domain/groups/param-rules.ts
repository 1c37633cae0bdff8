// The params that each type of node takes.
import {
  BUILT_IN_TOOLS,
  isEmpty,
  MCP_SERVER_PARAMS,
  snakeCase,
  type NodeType,
  type Param,
  type Params,
} from '../../contract/index.js';
import { clip, type NodeFindings } from '../findings.js';
import { checkUrl } from '../validation/url.js';

const OF_AGENTS = ['model', 'system_prompt', 'streaming', 'response_format', 'dataset_ids', 'max_turns'];

/** A type that is not here takes any. */
const KNOWN: Partial<Record<NodeType, readonly string[]>> = {
  'deep-agent': [...OF_AGENTS, 'messages', 'user_prompt', 'session_id', 'max_sub_agents'],
  subagent: [...OF_AGENTS, 'llm_model'],
  search: ['query', 'dataset_ids', 'dataset_id', 'blueprint', 'limit', 'k'],
};

/** The ways in which a `tool` node names its tool. */
const TOOL_NAMES = ['tool', 'name', 'external_reference_code'];

/** On these `description` is for the model that chooses among them. */
const DESCRIBED: ReadonlySet<unknown> = new Set([
  'deep-agent',
  'subagent',
  'search',
  'mcp-server',
  'tool',
] satisfies NodeType[]);

const isUnset = (param: Param): boolean => 'is' in param && isEmpty(param.is);

export interface SortedParams {
  params: Params;
  description?: string;
  tool?: (typeof BUILT_IN_TOOLS)[number];
}

export function checkParams(type: NodeType, written: Params, isAttached: boolean, report: NodeFindings): SortedParams {
  const seen = new Set<string>();
  for (const [name] of written) {
    if (seen.has(snakeCase(name)))
      report.error('invalid-params', `has the param "${clip(name)}" twice, in two spellings`, `params.${name}`);
    seen.add(snakeCase(name));
  }
  if (!DESCRIBED.has(type)) return { params: written };

  // An empty setting counts as unset. An empty pin holds, as `"bcc": []` is there to keep the model from filling it.
  const isPin = (name: string): boolean =>
    type === 'mcp-server' && name !== 'description' && !MCP_SERVER_PARAMS.includes(snakeCase(name));
  const set = written.filter(([name, param]) => isPin(name) || !isUnset(param));
  const get = (...names: string[]): Param | undefined => set.find(([name]) => names.includes(snakeCase(name)))?.[1];
  const textOf = (...names: string[]): string | undefined => {
    const param = get(...names);
    return param && 'is' in param && typeof param.is === 'string' ? param.is.trim() : undefined;
  };
  const description = textOf('description');
  if (get('description') && description === undefined)
    report.error('invalid-params', 'must have plain text as its description', 'params.description');
  const needs = (fault: string, ...names: string[]): void => {
    if (!get(...names)) report.error('invalid-params', fault, `params.${names[0] ?? ''}`);
  };

  const known = type === 'tool' ? TOOL_NAMES : KNOWN[type];
  const params = set.filter(([name]) => {
    if (name === 'description') return false;
    if (!known || known.includes(snakeCase(name))) return type !== 'tool';
    report.warn('unknown-field', `has the unknown param "${clip(name)}", which is ignored`, `params.${name}`);
    return false;
  });

  if (type === 'deep-agent' && !isAttached) needs('must have "messages" or a "user_prompt"', 'user_prompt', 'messages');
  if (type === 'search' && !isAttached) needs('must have a "query"', 'query');
  if (type === 'mcp-server') {
    needs('must have a "server_url"', 'server_url');
    const url = textOf('server_url');
    if (url) checkUrl(url, report);
    if (get('transport') && !/^(streamable[-_]?)?http$/i.test(textOf('transport') ?? ''))
      report.error(
        'invalid-params',
        'has a transport that is not supported; use "streamable_http"',
        'params.transport',
      );
  }
  const tool = BUILT_IN_TOOLS.find((name) => name === textOf(...TOOL_NAMES));
  if (type === 'tool' && !tool)
    report.error(
      'invalid-params',
      `must name a built-in tool in "params.name": ${BUILT_IN_TOOLS.join(' or ')}`,
      'params.name',
    );
  return { params, description, tool: type === 'tool' ? tool : undefined };
}
