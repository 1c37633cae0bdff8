import type { PlanTransition } from '#contract/workflows';
import { isObject } from '#kernel';
import type { ModelReply } from '../events.js';
import { resultOf } from '../state.js';
import { consult } from './consultation.js';
import { NodeFailure, type Executor, type Move } from './executor.js';
import { namedIn } from './named-in.js';

export const DECISION_TOOL = 'completeWorkflowNode';
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

type Choices = ReadonlyMap<string, PlanTransition>;

/** Each exit under the name that the model sees. A UUID means nothing to it, so a label stands in where one is free. */
function choicesOf(exits: readonly PlanTransition[]): Choices {
  const taken = new Set(exits.map((exit) => exit.name));
  return new Map(
    exits.map((exit) => {
      const label = UUID.test(exit.name) ? exit.label?.trim() : undefined;
      const name = label && !taken.has(label) ? label : exit.name;
      taken.add(name);
      return [name, exit];
    }),
  );
}

function argumentsOf({ toolCalls = [] }: ModelReply): Record<string, unknown> {
  try {
    const parsed: unknown = JSON.parse(toolCalls.find((call) => call.name === DECISION_TOOL)?.arguments ?? '{}');
    return isObject(parsed) ? parsed : {};
  } catch {
    // Models do send broken JSON. Such a call names nothing.
    return {};
  }
}

function choose(reply: ModelReply, choices: Choices): Move {
  const only = ([name, ...others]: string[]): PlanTransition | undefined =>
    name === undefined || others.length > 0 ? undefined : choices.get(name);
  const names = [...choices.keys()];

  const { transitionName, reason } = argumentsOf(reply);
  if (typeof transitionName === 'string') {
    const wanted = transitionName.trim().toLowerCase();
    const exit = choices.get(transitionName) ?? only(names.filter((name) => name.toLowerCase() === wanted));
    if (exit) return { exit, chosenBy: 'tool', reason: typeof reason === 'string' ? reason : undefined };
  }
  const named = only(namedIn(reply.text, names));
  if (named) return { exit: named, chosenBy: 'reply' };
  const fallback = [...choices.values()].find((exit) => exit.default);
  if (fallback) return { exit: fallback, chosenBy: 'default' };
  throw new NodeFailure(
    'no-transition',
    `The model named no single one of its transitions (${names.join(', ')}), and none is the default`,
  );
}

export const aiDecision: Executor<'ai-decision'> = (context) => {
  const choices = choicesOf(context.exits);
  const reply = resultOf(context.step, 'ModelReplied');
  if (reply) return choose(reply.data, choices);
  const properties = {
    transitionName: { type: 'string', enum: [...choices.keys()], description: 'The transition to take' },
    reason: { type: 'string', description: 'Why, in one sentence' },
  };
  const parameters = { type: 'object', properties, required: ['transitionName', 'reason'] };
  return {
    request: consult(context, [{ name: DECISION_TOOL, description: 'Choose how the workflow goes on.', parameters }]),
  };
};
