import { SITE_URL_VARIABLE } from '#contract/workflows';
import type { Completion, Decision } from './events.js';
import { fieldIn, isInFlow, opensFlow, passedOn, takesEveryExit } from './flow.js';
import type { Leaving, StepContext } from './nodes/executor.js';
import { resolve, resultOf } from './state.js';
import { literal, objectOf, referenced, withinLimits, type Made } from './values.js';

type Written = NonNullable<Completion['variables']>;

function writtenAsFields({ state, step }: StepContext, variables: Written): [string, Made][] {
  return variables.map(({ name, from }) => [name, referenced({ value: resolve(state, step, from), ref: from })]);
}

/** A tool gives its result to the agent that called it, and writes no variable. */
function toolResult({ output, variables = [] }: Leaving, context: StepContext): Made {
  if (output) return output;
  const fields = writtenAsFields(context, variables);
  const answer = context.node.type === 'task' ? resultOf(context.step, 'TaskCompleted') : undefined;
  if (!answer) return fields[0]?.[1] ?? literal('');
  const { user, comment } = answer.data;
  return objectOf([['answeredBy', literal(user)], ['comment', comment ? literal(comment) : undefined], ...fields]);
}

/** What later nodes can refer to. A node that makes nothing passes on what it was given. */
function outputOf({ output }: Leaving, context: StepContext, variables: Written): Made {
  const { node, state } = context;
  if (output) return output;
  if (node.type === 'start') return referenced({ value: state.start.data.input, ref: { seq: 1, path: ['input'] } });
  return variables.length > 0 ? objectOf(writtenAsFields(context, variables)) : passedOn(context);
}

/** The variables that take their values from the node's own output. */
function takenFrom(output: Made, { node, state }: StepContext): Written {
  const at = (...path: string[]): Written[number]['from'] => ({ seq: state.seq + 1, path: ['output', ...path] });
  if (node.type === 'response') {
    const name = state.start.data.outputVariable;
    const field = fieldIn(output, name);
    return [{ name, from: field === undefined ? at() : at(field) }];
  }
  return ('outputVariables' in node.settings ? node.settings.outputVariables : []).flatMap(({ name }) => {
    const field = fieldIn(output, name);
    return field === undefined ? [] : { name, from: at(field) };
  });
}

type Facts = Extract<Decision, { type: 'NodeCompleted' }>['facts'];

function waysOn({ exit, chosenBy }: Leaving, { graph, node }: StepContext): Facts {
  const all = graph.exitsOf(node.id);
  if (!isInFlow(node)) {
    if (node.type === 'fork') return { to: all.map(({ to }) => to), forked: true };
    return exit && { chosenBy, to: [exit.to], transition: exit.name };
  }
  const chosen = takesEveryExit(node) ? undefined : exit;
  const taken = takesEveryExit(node) ? all : all.filter((each) => each === chosen);
  const skips = [...all.filter((each) => !taken.includes(each)).map(({ to }) => to), ...graph.waitingFor(node.id)];
  return {
    to: taken.map(({ to }) => to),
    transition: chosen?.name,
    chosenBy,
    skips: skips.length > 0 ? skips : undefined,
    forked: opensFlow(node) || undefined,
  };
}

export function completion(move: Leaving, context: StepContext): Decision {
  const {
    graph,
    step: { id: step, node, parent },
  } = context;
  if (parent !== undefined)
    return { type: 'NodeCompleted', node, step, data: { output: withinLimits(toolResult(move, context)).stored } };

  const { reason, variables: own = [] } = move;
  const output = graph.keepsOutputs ? withinLimits(outputOf(move, context, own)) : undefined;
  const variables = (move.output ? takenFrom(move.output, context) : own).filter(
    ({ name }) => name !== SITE_URL_VARIABLE,
  );
  const data = { variables: variables.length > 0 ? variables : undefined, reason, output: output?.stored };
  return {
    type: 'NodeCompleted',
    node,
    step,
    facts: waysOn(move, context),
    data: (data.variables ?? reason ?? output) === undefined ? undefined : data,
  };
}
