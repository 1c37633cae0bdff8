// The tools that an agent's step offers its model.
import {
  IMAGE_TOOL,
  MCP_SERVER_PARAMS,
  PLAN_TOOL,
  SITE_URL_VARIABLE,
  snakeCase,
  type PlanNode,
} from '#contract/workflows';
import { isObject, type JsonObject } from '#kernel';
import type { ToolDefinition } from '../events.js';
import { builtInNode } from '../graph.js';
import type { StepContext } from '../nodes/executor.js';
import type { Result } from '../state.js';
import { dataSourcesOf } from './settings.js';

export const TASK_TOOL = 'task';
const NAME_LENGTH = 64;

export interface Tool {
  definition: ToolDefinition;
  /** Absent for the tool that reaches subagents. */
  node?: PlanNode;
  /** What its MCP server calls it, and all that it takes there. */
  remoteName?: string;
  remoteArguments?: string[];
}

/** Within its group. */
export const shortName = ({ id }: PlanNode): string => id.slice(id.lastIndexOf('/') + 1);

const text = (description?: string): JsonObject => ({ type: 'string', ...(description && { description }) });
const taking = (properties: JsonObject): JsonObject => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
});

const TODO = taking({ content: text(), status: { type: 'string', enum: ['pending', 'in_progress', 'completed'] } });

/** The names that the author has set, and the model cannot. */
export function pinnedOn({ type, params = [] }: PlanNode): Set<string> {
  const names = params.map(([name]) => snakeCase(name));
  return new Set(type === 'mcp-server' ? names.filter((name) => !MCP_SERVER_PARAMS.includes(name)) : names);
}

function withoutPinned(schema: JsonObject, node: PlanNode): JsonObject {
  const pinned = pinnedOn(node);
  const isOpen = (name: unknown): boolean => !pinned.has(snakeCase(String(name)));
  const properties = isObject(schema.properties) ? schema.properties : {};
  return {
    ...schema,
    properties: Object.fromEntries(Object.entries(properties).filter(([name]) => isOpen(name))),
    ...(Array.isArray(schema.required) && { required: schema.required.filter(isOpen) }),
  };
}

function offerOf(node: PlanNode): [description: string, properties: JsonObject] {
  if (node.type === 'search')
    return [
      'Search the documents. It gives the best passages, with their sources.',
      { query: text('What to look for') },
    ];
  if (node.type === 'deep-agent') return ['Hand a task to another agent.', { user_prompt: text('The whole task') }];
  if (node.type === 'tool') {
    return node.settings.tool === IMAGE_TOOL
      ? ['Make a picture for the user.', { description: text('What the picture shows, and in what style') }]
      : [
          'Write down your plan for a task of several steps, and keep it up to date. Each call replaces the whole list.',
          { todos: { type: 'array', items: TODO } },
        ];
  }
  const inputs = ('inputVariables' in node.settings && node.settings.inputVariables) || [];
  return [
    node.label ?? shortName(node),
    Object.fromEntries(inputs.filter(({ name }) => name !== SITE_URL_VARIABLE).map(({ name }) => [name, text()])),
  ];
}

function toolOf(node: PlanNode, name = shortName(node)): Tool {
  const [description, properties] = offerOf(node);
  return {
    node,
    definition: {
      name,
      description: node.description ?? description,
      parameters: withoutPinned(taking(properties), node),
    },
  };
}

function toolsOfServer({ step }: StepContext, node: PlanNode): Tool[] {
  const listing = step.results.find(
    (result) => result.type === 'ToolAnswered' && result.node === node.id && result.call === undefined,
  );
  // A server that could not be reached has none.
  const listed = (listing?.type === 'ToolAnswered' && listing.data.output) || [];
  return (listed as ToolDefinition[]).map(({ name, description, parameters }) => ({
    node,
    remoteName: name,
    remoteArguments: isObject(parameters.properties) ? Object.keys(parameters.properties) : [],
    definition: { name, description, parameters: withoutPinned(parameters, node) },
  }));
}

function taskTool(subagents: PlanNode[]): Tool {
  const list = subagents
    .map((node) => `- ${shortName(node)}: ${node.description ?? node.label ?? 'a subagent'}`)
    .join('\n');
  const description = `Hand a task to a subagent, which sees nothing of this conversation. Several calls at once run side by side.\n${list}`;
  const parameters = taking({
    subagent_type: { type: 'string', enum: subagents.map(shortName) },
    description: text('The whole task'),
  });
  return { definition: { name: TASK_TOOL, description, parameters } };
}

/** Servers take only such names, and each once. */
function named(tools: Tool[]): Map<string, Tool> {
  const all = new Map<string, Tool>();
  for (const tool of tools) {
    const stem = tool.definition.name.replace(/[^\w-]/g, '_') || 'tool';
    let name = stem.slice(0, NAME_LENGTH);
    for (let number = 2; all.has(name); number++) name = `${stem.slice(0, NAME_LENGTH - 6)}_${number}`;
    all.set(name, { ...tool, definition: { ...tool.definition, name } });
  }
  return all;
}

function toolsOf(context: StepContext, searches: boolean): Tool[] {
  const { graph, node } = context;
  const builtIn = (name: 'search' | typeof PLAN_TOOL | typeof IMAGE_TOOL, as: string = name): Tool =>
    toolOf(graph.node(builtInNode(node.id, name)), as);
  if (node.type === 'llm') return [builtIn(IMAGE_TOOL, 'generateImage')];
  const attached = (node.tools ?? []).map((id) => graph.node(id));
  const subagents = (node.subagents ?? []).map((id) => graph.node(id));
  return [
    ...(node.type === 'deep-agent' ? [builtIn(PLAN_TOOL)] : []),
    ...(subagents.length > 0 ? [taskTool(subagents)] : []),
    ...(searches && !attached.some(({ type }) => type === 'search') ? [builtIn('search')] : []),
    ...attached.flatMap((each) => (each.type === 'mcp-server' ? toolsOfServer(context, each) : toolOf(each))),
  ];
}

// Each call of a tool needs the toolbox. It is kept with the step's first reply, which follows every server's list.
const toolboxes = new WeakMap<Result, { searches: boolean; tools: ReadonlyMap<string, Tool> }>();

export function toolboxOf(context: StepContext): ReadonlyMap<string, Tool> {
  const searches = context.node.type !== 'llm' && dataSourcesOf(context).length > 0;
  const reply = context.step.results.find(({ type }) => type === 'ModelReplied');
  const known = reply && toolboxes.get(reply);
  if (known?.searches === searches) return known.tools;
  const tools = named(toolsOf(context, searches));
  if (reply) toolboxes.set(reply, { searches, tools });
  return tools;
}
