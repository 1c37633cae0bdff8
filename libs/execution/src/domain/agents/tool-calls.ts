// From a model's call to the step that carries it out.
import { MCP_SERVER_PARAMS, snakeCase, type PlanNode } from '#contract/workflows';
import { isObject, JsonObject, LIMITS } from '#kernel';
import type { Decision, ToolCall } from '../events.js';
import { layerOf, overlaid } from '../flow.js';
import { NodeFailure, type StepContext } from '../nodes/executor.js';
import { evaluateParams } from '../params.js';
import type { Sourced } from '../text.js';
import { partOf, referenced, withinLimits, type Made } from '../values.js';
import { mostSubagents } from './settings.js';
import { pinnedOn, shortName, toolboxOf, type Tool } from './toolbox.js';

type Layer = [string, Made | undefined][];

const refusal = (cause: string): NodeFailure => new NodeFailure('tool-refused', cause);
const listed = (names: Iterable<string>): string => [...names].join(', ') || 'none';

function parsed(text: string): JsonObject {
  let value: unknown;
  try {
    value = text.trim() ? JSON.parse(text) : {};
  } catch {
    // The parser's own words differ between versions of Node, and replay compares these.
    throw refusal('The arguments are not valid JSON');
  }
  const { data, error } = JsonObject.safeParse(value);
  if (error) throw refusal(`The arguments: ${error.issues[0]?.message ?? ''}`);
  return data;
}

function requireArguments({ definition: { parameters } }: Tool, given: JsonObject): void {
  const required = Array.isArray(parameters.required) ? parameters.required.map(String) : [];
  const missing = required.filter((name) => !Object.hasOwn(given, name));
  if (missing.length > 0) throw refusal(`These arguments are missing: ${listed(missing)}`);
}

function subagentFor(context: StepContext, given: Sourced): [PlanNode, Layer] {
  const { graph, node, step } = context;
  const all = (node.subagents ?? []).map((id) => graph.node(id));
  const subagent = all.find((each) => shortName(each) === partOf(given, 'subagent_type')?.value);
  if (!subagent) throw refusal(`There is no such subagent. There are: ${listed(all.map(shortName))}`);
  const most = mostSubagents(context);
  if (
    step.results.filter((result) => result.type === 'ToolBegan' && node.subagents?.includes(result.node)).length >= most
  )
    throw refusal(`No more subagents may be started: the limit is ${most}. Go on with what you have`);
  const task = partOf(given, 'description');
  return [subagent, [['user_prompt', task && referenced(task)]]];
}

/** An MCP server checks its own arguments. A node gets only those that were offered, so that none names a setting of its. */
function chosenFor(node: PlanNode, { definition, remoteName }: Tool, given: Sourced): Layer {
  const pinned = pinnedOn(node);
  const offered = isObject(definition.parameters.properties) ? definition.parameters.properties : {};
  return layerOf(given).filter(([name]) =>
    remoteName === undefined ? Object.hasOwn(offered, name) : !pinned.has(snakeCase(name)),
  );
}

/** A pin on an MCP server goes to those of its tools that take it, under their name for it. */
function pinsOf({ state, step }: StepContext, node: PlanNode, names: readonly string[] = []): Layer {
  const params = node.params?.filter(
    ([name]) => node.type !== 'mcp-server' || !MCP_SERVER_PARAMS.includes(snakeCase(name)),
  );
  return evaluateParams({ state, fork: step.fork }, params).flatMap(([name, made]): Layer => {
    if (node.type !== 'mcp-server') return [[name, made]];
    const own = names.find((each) => snakeCase(each) === snakeCase(name));
    return own === undefined ? [] : [[own, made]];
  });
}

/** Starts the call at this place in a reply, or says why not. Either way the model is told. */
export function beginCall(
  context: StepContext,
  reply: number,
  { name, arguments: text }: ToolCall,
  call: number,
): Decision {
  const { state, step } = context;
  try {
    const tools = toolboxOf(context);
    const tool = tools.get(name);
    if (call >= LIMITS.callsAtOnce) throw refusal(`At most ${LIMITS.callsAtOnce} tools may be called at once`);
    if (!tool) throw refusal(`There is no such tool. There are: ${listed(tools.keys())}`);
    const value = parsed(text);
    requireArguments(tool, value);
    const given = { value, ref: { seq: reply, path: ['toolCalls', call, 'arguments'] } };
    const [node, chosen] = tool.node ? [tool.node, chosenFor(tool.node, tool, given)] : subagentFor(context, given);
    const { stored } = withinLimits(overlaid(chosen, pinsOf(context, node, tool.remoteArguments)));
    return {
      type: 'NodeStarted',
      node: node.id,
      step: state.stepsStarted + 1,
      facts: { parentStep: step.id, call, fork: step.fork },
      data: { tool: tool.remoteName ?? name, arguments: stored },
    };
  } catch (error) {
    if (!(error instanceof NodeFailure)) throw error;
    return {
      type: 'ToolRefused',
      node: step.node,
      step: step.id,
      facts: { call },
      data: { tool: name, message: error.message },
    };
  }
}

/** Asks the next MCP server for its tools. */
export function beginListing({ graph, node, state, step }: StepContext): Decision | undefined {
  const servers = (node.tools ?? []).filter((id) => graph.node(id).type === 'mcp-server');
  const next = servers[step.results.filter(({ type }) => type === 'ToolBegan').length];
  if (next === undefined) return undefined;
  return {
    type: 'NodeStarted',
    node: next,
    step: state.stepsStarted + 1,
    facts: { parentStep: step.id, fork: step.fork },
  };
}
