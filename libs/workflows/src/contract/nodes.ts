import { z } from 'zod';
import { Code, JsonObject, LIMITS } from '#kernel';
import { BUILT_IN_TOOLS } from './params.js';
import { Assignees, type Action, type Timer } from './people.js';

export const Variable = z.object({ name: z.string().min(1), type: z.enum(['string', 'json']).default('string') });
export type Variable = z.output<typeof Variable>;

const HTTP_METHODS = ['DELETE', 'GET', 'PATCH', 'POST', 'PUT'] as const;

/** The `key` of the content retriever that searches the library. */
export const LIBRARY_RETRIEVER = 'liferay';

const Variables = z.array(Variable).default([]);
const timeout = (ms: number, most: number = LIMITS.timeoutMs): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).max(most).default(ms);

// Actions and timers are checked as they are written: `WrittenAction`, `WrittenTimer`.
const Acting = z.object({ actions: z.custom<Action[]>().optional() });

const ModelSettings = z.object({
  prompt: z.string().default(''),
  userMessage: z.string().default(''),
  inputVariables: Variables,
  outputVariables: Variables,
  rag: z
    .object({ contentRetriever: z.object({ key: z.string(), blueprintExternalReferenceCode: Code.optional() }) })
    .optional(),
  tools: z.array(z.object({ externalReferenceCode: z.string(), type: z.string() })).default([]),
  model: z.string().optional(),
});

const WithParams = z.object({
  params: JsonObject.optional().describe('Text in them may refer to what earlier nodes gave: {{ @node.field }}'),
});
const Giving = WithParams.extend({
  outputVariables: Variables.describe('Each takes the field of its name from the output'),
});
const ANY_NUMBER = { min: 0, max: Infinity } as const;
const NONE = { min: 0, max: 0 } as const;

interface NodeDefinition {
  title: string;
  /** The settings as a plan holds them. */
  settings: z.ZodObject;
  incoming: 'none' | 'required' | 'any';
  exits: { min: number; max: number };
  /** In a group or a node graph it takes one of its exits. Any other node takes them all. */
  chooses?: true;
  /** Which of its output variables it writes. By default all. */
  writes?: 'first' | 'none';
  /** It can be an agent's tool, and the model's arguments are then its input variables, or its params. */
  asTool?: 'variables' | 'params';
}

/** Each type also has an executor in the execution context, whose registry is typed by this one. */
export const NODE_TYPES = {
  start: { title: 'Start', settings: Acting, incoming: 'none', exits: { min: 1, max: Infinity } },
  end: { title: 'End', settings: Acting, incoming: 'required', exits: { min: 0, max: 0 } },
  state: { title: 'State', settings: Acting, incoming: 'required', exits: { min: 0, max: Infinity } },
  fork: { title: 'Fork', settings: Acting, incoming: 'required', exits: { min: 2, max: Infinity } },
  join: { title: 'Join', settings: Acting, incoming: 'required', exits: { min: 1, max: Infinity } },
  'join-xor': { title: 'Join XOR', settings: Acting, incoming: 'required', exits: { min: 1, max: Infinity } },
  condition: {
    title: 'Condition',
    settings: Acting.extend({ expression: z.string().max(LIMITS.noteLength) }),
    incoming: 'required',
    exits: { min: 2, max: Infinity },
    chooses: true,
  },
  task: {
    title: 'Task',
    settings: Acting.extend({
      assignees: Assignees.prefault({}),
      instructions: z
        .string()
        .max(LIMITS.noteLength)
        .optional()
        .describe('For the assignee, with the {{variables}} that they see'),
      inputVariables: z.array(Variable).optional().describe("What the assignee sees. By default the run's input"),
      outputVariables: Variables,
      timers: z.custom<Timer[]>(),
    }),
    incoming: 'required',
    exits: { min: 1, max: Infinity },
    chooses: true,
    asTool: 'variables',
  },
  llm: {
    title: 'LLM',
    settings: ModelSettings,
    incoming: 'any',
    exits: { min: 0, max: 1 },
    writes: 'first',
    asTool: 'variables',
  },
  'ai-decision': {
    title: 'AI Decision',
    settings: ModelSettings,
    incoming: 'required',
    exits: { min: 2, max: Infinity },
    chooses: true,
    writes: 'none',
  },
  'http-request': {
    title: 'HTTP Request',
    settings: z.object({
      method: z.enum(HTTP_METHODS),
      url: z.string().min(1),
      payload: z.string().default(''),
      inputVariables: Variables,
      outputVariables: Variables,
      timeout: timeout(10_000),
      credential: Code.optional(),
      retry: z
        .strictObject({
          attempts: z.int().min(1).max(LIMITS.attempts).default(3).describe('In all, the first one included'),
          delay: z
            .int()
            .min(0)
            .max(LIMITS.timeoutMs)
            .default(500)
            .describe('Milliseconds before the second; it doubles'),
        })
        .optional(),
    }),
    incoming: 'any',
    exits: { min: 1, max: 1 },
    writes: 'first',
    asTool: 'variables',
  },
  service: {
    title: 'Service',
    settings: z.object({
      delegate: z.string().regex(/^javaDelegate#\w+$/),
      params: JsonObject.default({}),
      inputVariables: Variables,
      outputVariables: Variables,
    }),
    incoming: 'any',
    exits: { min: 1, max: Infinity },
    writes: 'first',
    asTool: 'variables',
  },
  agent: {
    title: 'AI Hub Agent',
    settings: z.object({
      agent: Code,
      timeout: timeout(120_000, LIMITS.longestWaitMs),
      inputVariables: z.array(Variable).optional().describe('As a tool: its arguments; by default `request`'),
    }),
    incoming: 'required',
    exits: { min: 1, max: 1 },
    asTool: 'variables',
  },
  'ai-agent': {
    title: 'Group',
    settings: Giving.extend({
      params: z.unknown().optional().meta({ type: 'object', description: 'Any; they are never forwarded' }),
      workflow: JsonObject.optional(),
    }),
    incoming: 'required',
    exits: ANY_NUMBER,
  },
  'agent-input': { title: 'Agent Input', settings: Giving, incoming: 'none', exits: { min: 1, max: Infinity } },
  'agent-output': { title: 'Agent Output', settings: Giving, incoming: 'required', exits: NONE },
  trigger: { title: 'Trigger', settings: Giving, incoming: 'none', exits: { min: 1, max: Infinity } },
  response: { title: 'Response', settings: WithParams, incoming: 'required', exits: NONE },
  'deep-agent': { title: 'Deep Agent', settings: Giving, incoming: 'any', exits: { min: 0, max: 1 }, asTool: 'params' },
  search: { title: 'Search', settings: Giving, incoming: 'any', exits: { min: 0, max: 1 }, asTool: 'params' },
  subagent: { title: 'Subagent', settings: WithParams, incoming: 'none', exits: NONE },
  'mcp-server': { title: 'MCP Server', settings: WithParams, incoming: 'none', exits: NONE, asTool: 'params' },
  tool: {
    title: 'Tool',
    settings: WithParams.extend({ tool: z.enum(BUILT_IN_TOOLS).optional() }),
    incoming: 'none',
    exits: NONE,
    asTool: 'params',
  },
} as const satisfies Record<string, NodeDefinition>;

export type NodeType = keyof typeof NODE_TYPES;
/** A group is dissolved when the plan is built. */
export type RunnableType = Exclude<NodeType, 'ai-agent'>;
export type SettingsOf<T extends NodeType> = z.output<(typeof NODE_TYPES)[T]['settings']>;

export const definitionOf = (type: NodeType): NodeDefinition => NODE_TYPES[type];

const typesThat = (test: (definition: NodeDefinition) => unknown): ReadonlySet<string> =>
  new Set((Object.keys(NODE_TYPES) as NodeType[]).filter((type) => test(NODE_TYPES[type])));

export const CHOOSING_TYPES = typesThat(({ chooses }) => chooses);
export const TOOL_TYPES = typesThat(({ asTool }) => asTool);
/** They have no place in a flow. */
export const ONLY_ATTACHED = typesThat(({ incoming, exits }) => incoming === 'none' && exits.max === 0);
