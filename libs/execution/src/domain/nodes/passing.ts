// The nodes at the edges of a node graph or a group. They only put values together.
import { isEmpty } from '#contract/workflows';
import { givenTo, layerOf, overlaid, passedOn } from '../flow.js';
import { referenced, type Made } from '../values.js';
import { giving, type Executor, type StepContext } from './executor.js';

export const trigger: Executor<'trigger'> = (context) => {
  const input = { value: context.state.start.data.input, ref: { seq: 1, path: ['input'] } };
  return giving(context, overlaid(layerOf(context.step.input), layerOf(input)));
};

export const agentInput: Executor<'agent-input'> = (context) => {
  const blanks = new Set(
    context.node.params?.filter(([, param]) => 'is' in param && isEmpty(param.is)).map(([name]) => name),
  );
  const own = layerOf(context.step.input);
  const [under, over] = [own.filter(([name]) => blanks.has(name)), own.filter(([name]) => !blanks.has(name))];
  return giving(context, overlaid(under, ...givenTo(context).map(layerOf), over));
};

function ownOrGiven(context: StepContext): Made {
  return context.step.input && context.node.params?.length ? referenced(context.step.input) : passedOn(context);
}

export const exitNode: Executor<'agent-output' | 'response'> = (context) => giving(context, ownOrGiven(context));
