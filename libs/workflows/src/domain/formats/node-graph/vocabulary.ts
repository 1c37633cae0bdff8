// What the node-graph format's types and handles are called here.
import { isObject, type Json, type JsonObject } from '#kernel';
import { snakeCase, type NodeType } from '../../../contract/index.js';

/** Begins a `type` or a `kind` that we lack, so that it cannot pass for a native one of the same name. */
export const FOREIGN = 'node-graph:';

/** An export writes the first spelling, unless the node was imported under another. */
export const TYPES = new Map<NodeType, { spellings: [string, ...string[]]; handles: string[] }>([
  ['trigger', { spellings: ['httpRequest', 'trigger'], handles: ['outputs'] }],
  ['response', { spellings: ['httpResponse', 'response'], handles: ['inputs'] }],
  ['ai-agent', { spellings: ['aiAgent', 'group'], handles: ['inputs', 'outputs'] }],
  ['agent-input', { spellings: ['agentInput', 'groupInput'], handles: ['outputs'] }],
  ['agent-output', { spellings: ['agentOutput', 'groupOutput'], handles: ['inputs'] }],
  ['deep-agent', { spellings: ['deepAgent'], handles: ['inputs', 'outputs', 'tools', 'agents'] }],
  ['subagent', { spellings: ['subagent', 'subAgent'], handles: ['agent', 'tools'] }],
  ['mcp-server', { spellings: ['mcpServer'], handles: ['tool'] }],
  [
    'search',
    { spellings: ['vectorSearch', 'ragSearch', 'keywordSearch', 'search'], handles: ['inputs', 'outputs', 'tool'] },
  ],
  ['tool', { spellings: ['tool'], handles: ['tool'] }],
]);

/** One spelling for camelCase, snake_case and the native hyphens. */
export const plainName = (name: unknown): string =>
  typeof name === 'string' ? snakeCase(name.trim()).replaceAll('-', '_').toLowerCase() : '';

const BY_SPELLING = new Map(
  [...TYPES].flatMap(([type, { spellings }]) => spellings.map((spelling) => [plainName(spelling), type] as const)),
);

export const typeSpelt = (spelling: unknown): NodeType | undefined => BY_SPELLING.get(plainName(spelling));

/** The type that a native node has, if the format has it too. */
export const sharedType = (type: unknown): NodeType | undefined =>
  [...TYPES.keys()].find((each) => plainName(each) === plainName(type));

export const HANDLE_PAIRS = [
  { sourceHandle: 'outputs', targetHandle: 'inputs', kind: undefined },
  { sourceHandle: 'agents', targetHandle: 'agent', kind: 'subagent' },
  { sourceHandle: 'tools', targetHandle: 'tool', kind: 'tool' },
] as const;

/** What follows the mark of a `type` or `kind` that we lack. */
export const foreignName = (name: unknown): string | undefined =>
  typeof name === 'string' && name.startsWith(FOREIGN) ? name.slice(FOREIGN.length) : undefined;

export const objectIn = (value: unknown): JsonObject => (isObject(value) ? (value as JsonObject) : {});

export const defined = (fields: Record<string, Json | undefined>): JsonObject =>
  Object.fromEntries(Object.entries(fields).filter((entry): entry is [string, Json] => entry[1] !== undefined));
