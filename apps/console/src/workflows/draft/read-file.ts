import { LIMITS, utf8Text } from '#kernel';
import type { Fields } from '../model/flow';
import { uncrowded } from '../model/placing';
import { convert } from './convert';

export const WORKFLOW_FILES = '.json,.jsonc,.xml';

/** A workflow file in any format, ready to be drawn. */
export async function readWorkflowFile(code: string, file: File): Promise<Fields> {
  if (file.size > LIMITS.bodyBytes)
    throw new Error(
      `The file ${file.name} is larger than the ${LIMITS.bodyBytes / 2 ** 20} MiB that a workflow may have`,
    );
  return uncrowded(await convert(code, utf8Text(new Uint8Array(await file.arrayBuffer()), `The file ${file.name}`)));
}
