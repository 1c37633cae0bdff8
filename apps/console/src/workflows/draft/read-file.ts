import { textIn } from '../../api/files';
import type { Fields } from '../model/flow';
import { uncrowded } from '../model/placing';
import { convert } from './convert';

export const WORKFLOW_FILES = '.json,.xml';

/** A workflow file in any format, ready to be drawn. */
export async function readWorkflowFile(code: string, file: File): Promise<Fields> {
  return uncrowded(await convert(code, await textIn(file)));
}
