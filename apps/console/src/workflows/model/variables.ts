// What a node's texts can name between double braces.
import { OUTPUT_VARIABLE } from '#contract/workflows';
import { fieldsOf, labelOf, listOf, parsed, textOf, typeOf, type Flow, type FlowNode } from './flow';

export interface Suggestion {
  name: string;
  /** Where it comes from. */
  detail: string;
}

export const namesIn = (variables: unknown): string[] =>
  listOf(parsed(variables))
    .map((variable) => textOf(fieldsOf(variable).name).trim())
    .filter(Boolean);

/** Nearest first. For a tool or subagent, those before its agent. */
function earlier(flow: Flow, id: string): FlowNode[] {
  const sources = Map.groupBy(flow.transitions, ({ to }) => to);
  const nodes = new Map(flow.nodes.map((node) => [node.id, node]));
  const [reached, found] = [new Set([id]), new Set<string>()];
  for (const each of reached) {
    for (const { from, kind } of sources.get(each) ?? []) {
      reached.add(from);
      if (!kind) found.add(from);
    }
  }
  return [...found].flatMap((each) => nodes.get(each) ?? []);
}

function written(node: FlowNode): string[] {
  if (typeOf(node) === 'agent') return [OUTPUT_VARIABLE];
  return typeOf(node) === 'ai-decision' ? [] : namesIn(node.outputVariables);
}

export function variablesFor(flow: Flow, node: FlowNode, inputs: readonly string[]): Suggestion[] {
  const all = [
    ...inputs.map((name) => ({ name, detail: "the agent's input" })),
    ...earlier(flow, node.id).flatMap((each) =>
      written(each).map((name) => ({ name, detail: `from ${labelOf(each)}` })),
    ),
    ...namesIn(node.inputVariables).map((name) => ({ name, detail: 'declared here' })),
  ];
  return all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index);
}

function given(node: FlowNode, inputs: readonly string[]): string[] {
  const type = typeOf(node);
  const params = Object.keys(fieldsOf(parsed(node.params)));
  if (type === 'start' || type === 'trigger' || type === 'agent-input') return [...inputs, ...params];
  if (type === 'deep-agent') return ['content', 'sources', 'messages', 'structured_response', 'metadata'];
  return type === 'search' ? ['documents', 'count'] : written(node);
}

/** As params name them: `@node.field`. */
export const referencesFor = (flow: Flow, node: FlowNode, inputs: readonly string[]): Suggestion[] =>
  earlier(flow, node.id).flatMap((each) =>
    [...given(each, inputs).map((field) => `.${field}`), ''].map((path) => ({
      name: `@${each.id}${path}`,
      detail: labelOf(each),
    })),
  );
