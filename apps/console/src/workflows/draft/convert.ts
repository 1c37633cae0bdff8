import { checkWorkflow } from '#contract/workflows';
import { call } from '../../api/client';
import type { Fields } from '../model/flow';

/** The native form of a file in any format. Throws with the cause if it cannot be read. */
export async function convert(code: string, file: string, signal?: AbortSignal): Promise<Fields> {
  const { definition, errors } = await call(checkWorkflow, { code, definition: file }, signal);
  if (definition) return definition;
  throw new Error(errors.map(({ message }) => message).join('. '));
}
