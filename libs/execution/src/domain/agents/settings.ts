// What a deep agent or a subagent was started with.
import { isEmpty } from '#contract/workflows';
import { isObject, JsonObject, LIMITS, type Json } from '#kernel';
import type { StepContext } from '../nodes/executor.js';
import { argumentOf, badParam, codesOf, countOf, outputOfNode, textArgument } from '../params.js';
import type { Sourced } from '../text.js';
import { partOf } from '../values.js';

type Context = Pick<StepContext, 'graph' | 'state' | 'step'>;

const DEFAULT_TURNS = 100;

export function callerOf(context: Context): Context | undefined {
  const step = context.step.parent === undefined ? undefined : context.state.steps.get(context.step.parent);
  return step && { ...context, step };
}

/** Its own, or else its group's. */
function shared({ graph, state, step }: Context, name: string): Sourced | undefined {
  const { group } = graph.node(step.node);
  const ofGroup = group === undefined ? undefined : partOf(outputOfNode({ state, fork: step.fork }, group), name);
  return argumentOf(step, name) ?? (isEmpty(ofGroup?.value) ? undefined : ofGroup);
}

export function dataSourcesOf(context: Context): string[] {
  const caller = callerOf(context);
  if (caller) return codesOf(argumentOf(context.step, 'dataset_ids'), 'datasetIds') ?? dataSourcesOf(caller);
  return codesOf(shared(context, 'dataset_ids'), 'datasetIds') ?? context.state.start.data.dataSources ?? [];
}

export function modelOf(context: Context): string | undefined {
  const caller = callerOf(context);
  return textArgument(context.step, 'model', 'llm_model') ?? (caller && modelOf(caller));
}

export const mostSubagents = (context: Context): number =>
  countOf(shared(context, 'max_sub_agents'), 'maxSubAgents', 0, LIMITS.steps) ?? Infinity;

export const mostTurns = ({ step }: Context): number =>
  countOf(argumentOf(step, 'max_turns'), 'max_turns', 1, LIMITS.turns) ?? DEFAULT_TURNS;

export function streams(context: Context): boolean {
  const own = argumentOf(context.step, 'streaming')?.value;
  const caller = callerOf(context);
  return own === undefined ? !caller || streams(caller) : own !== false && own !== 'false';
}

function fromText(format: Json | undefined): Json | undefined {
  try {
    return typeof format === 'string' ? JsonObject.parse(JSON.parse(format)) : format;
  } catch {
    return format;
  }
}

/** A JSON Schema, bare or in OpenAI's wrapping, and also as the text that a form's field holds. */
export function schemaOf({ step }: Context): JsonObject | undefined {
  const format = fromText(argumentOf(step, 'response_format')?.value);
  if (format === undefined || format === 'text' || (isObject(format) && format.type === 'text')) return undefined;
  if (format === 'json' || (isObject(format) && format.type === 'json_object')) return { type: 'object' };
  const wrapped = isObject(format) && format.type === 'json_schema' ? (format.json_schema ?? format) : undefined;
  const schema = isObject(wrapped) ? wrapped.schema : format;
  if (!isObject(schema)) throw badParam('response_format', 'a JSON Schema');
  return schema;
}
