import { z } from 'zod';
import { IMAGE_TOOL } from '#contract/workflows';
import { argumentOf, badParam } from '../params.js';
import { resultOf } from '../state.js';
import { literal, partOf, partsOf } from '../values.js';
import { giving, type Executor } from './executor.js';

const Todos = z.array(z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) }));

/** The built-in tools. */
export const tool: Executor<'tool'> = (context) => {
  const { node, step } = context;
  if (node.settings.tool !== IMAGE_TOOL) {
    if (!Todos.safeParse(partOf(step.input, 'todos')?.value).success)
      throw badParam('todos', 'a list of {content, status}, with the status pending, in_progress or completed');
    return giving(context, literal('The plan is saved.'));
  }
  if (resultOf(step, 'ImageGenerated'))
    return giving(context, literal('The picture has been made, and the user has it.'));
  const description = argumentOf(step, 'description');
  if (!description) throw badParam('description', 'given');
  return { request: { type: 'ImageRequested', data: { description: partsOf(description) } } };
};
