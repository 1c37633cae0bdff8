import type { PlanTransition } from '#contract/workflows';
import { NodeFailure, type Move, type StepContext } from '../nodes/executor.js';
import { task } from '../nodes/task.js';
import { resultOf } from '../state.js';
import { fieldsOf } from '../values.js';
import { shortName } from './toolbox.js';

/** Neither is the default: an approval is given in so many words. */
const CHOICES: PlanTransition[] = ['approve', 'reject'].map((name) => ({ from: '', to: '', name, default: false }));

/** Asks a person before a tool is called, and shows them every argument. Undefined once the call may go ahead. */
export function approval(context: StepContext): Move | undefined {
  const { node, step } = context;
  if (!node.approval || step.tool === undefined) return undefined;
  const answer = resultOf(step, 'TaskCompleted');
  if (answer?.facts.transition === 'approve') return undefined;
  if (answer)
    throw new NodeFailure(
      'tool-rejected',
      `${answer.data.userName} did not approve the call${answer.data.comment ? `: ${answer.data.comment}` : ''}`,
    );

  const inputVariables = fieldsOf(step.input).map(([name]) => ({ name, type: 'string' as const }));
  const instructions =
    node.approval.instructions ??
    `An agent asks to call the tool ${JSON.stringify(step.tool.replaceAll('{{', '{ {'))}.`;
  const settings = { ...node.approval, inputVariables, instructions };
  return task({
    ...context,
    exits: CHOICES,
    node: { id: node.id, type: 'task', label: node.label ?? shortName(node), starts: node.starts, settings },
  });
}
