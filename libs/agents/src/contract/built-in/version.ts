import type { Plan } from '#contract/workflows';
import type { JsonObject } from '#kernel';

/** One version of a built-in agent with its workflow. Runs pin the digest of its plan, so it never changes. */
export interface BuiltInVersion {
  code: string;
  /** Of the agent and of its workflow. */
  version: number;
  /** The engine's revision that brought it. An older release claims no run of that revision, so it never lacks a plan. */
  revision: number;
  updatedAt: string;
  title: string;
  description: string;
  inputVariables: string[];
  outputVariable: string;
  definition: JsonObject;
  plan: Plan;
}

export type ModelCall = Pick<BuiltInVersion, 'title' | 'inputVariables' | 'outputVariable'> & {
  prompt: string;
  userMessage: string;
  rag?: { contentRetriever: { key: string } };
};

/** Start, one LLM node, End. The plan is spelt out, not compiled: a later compiler may write it differently. */
export function oneModelCall(call: ModelCall): Pick<BuiltInVersion, 'definition' | 'plan'> {
  const { title: label, prompt, userMessage, rag } = call;
  const variable = (name: string) => ({ name, type: 'string' as const });
  const settings = {
    prompt,
    userMessage,
    inputVariables: call.inputVariables.map(variable),
    outputVariables: [variable(call.outputVariable)],
    ...(rag && { rag }),
    tools: [],
  };
  const start = { id: 'start', type: 'start', label: 'Start' } as const;
  const model = { id: 'model', type: 'llm', label } as const;
  const end = { id: 'end', type: 'end', label: 'End' } as const;
  const transitions = [
    { from: start.id, to: model.id },
    { from: model.id, to: end.id },
  ];
  const starts = 'on-arrival';
  return {
    definition: {
      nodes: [start, { ...model, ...settings }, end].map((node, row) => ({
        ...node,
        position: { x: 200, y: 50 + 150 * row },
      })),
      transitions,
    },
    plan: {
      nodes: [
        { ...start, starts, settings: {} },
        { ...model, starts, settings },
        { ...end, starts, settings: {} },
      ],
      transitions: transitions.map((transition) => ({ ...transition, name: transition.to, default: true })),
    },
  };
}
