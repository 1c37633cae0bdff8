import { messageOf, parseJson, RunledgerError, utf8Text } from '#kernel';
import { notAnExport, verifyExport, type ExportVerdict } from '#proof';
import { CommandError } from '../api-client.js';
import { oneLine, printAside, show } from '../terminal.js';
import { readBytes, readKeys } from './files.js';

/** Just under the longest text that Node.js can hold. */
const EXPORT_BYTES = 500 * 1024 * 1024;
const LAST_EVENTS = new Set(['RunCompleted', 'RunFailed', 'RunCancelled', 'RunErased']);

export interface VerifyOptions {
  key?: string[];
  json?: boolean;
}

function judge(bytes: Buffer, pinned: string[]): ExportVerdict {
  let value: unknown;
  try {
    value = parseJson(utf8Text(bytes, 'The file'), 'The file');
  } catch (error) {
    return notAnExport(messageOf(error));
  }
  return verifyExport(value, pinned);
}

function linesOf(verdict: ExportVerdict): string[] {
  const { outcome, fault, checkpoint, run = '', runs = 1, events = 0, erasedRuns = [], erasedTurns = [] } = verdict;
  if (fault || !checkpoint) return [`${outcome}: ${fault?.run ? `run ${fault.run}: ` : ''}${fault?.reason ?? ''}`];
  const children = runs > 1 ? ` and its child runs (${runs - 1})` : '';
  const replayed = erasedRuns.length < runs ? ', and the engine makes the same decisions again' : '';
  return [
    `${outcome}: run ${run}${children}: the hash chain of ${events} events is intact${replayed}`,
    `Covered by checkpoint ${checkpoint.number} of the tenant ${checkpoint.tenant}, at ${checkpoint.at}`,
    ...(LAST_EVENTS.has(verdict.lastEvent ?? '') ? [] : ['The run had not ended by then']),
    ...erasedRuns.map((id) => `The run ${id} was erased: only its headers are left, and it cannot be replayed`),
    ...erasedTurns.map((id) => `The earlier turn ${id} was erased, so what the model was shown of it is gone`),
    verdict.signerChecked
      ? `Signed by ${checkpoint.key}, which is the pinned key or a successor of it`
      : `The signer was not checked: anyone can sign a file. Pin the tenant's key with --key. This one is ${checkpoint.key}`,
  ];
}

export async function verify(files: string[], { key = [], json }: VerifyOptions): Promise<number> {
  const pinned = (await Promise.all(key.map(readKeys))).flat();
  let worst = 0;
  for (const file of files) {
    try {
      const verdict = judge(await readBytes(file, EXPORT_BYTES), pinned);
      worst = Math.max(worst, verdict.passed ? 0 : 1);
      const lines = linesOf(verdict).map(oneLine);
      show({ json }, { file, ...verdict }, `${files.length > 1 ? `${file}: ` : ''}${lines.join('\n  ')}`);
    } catch (error) {
      if (!(error instanceof CommandError || error instanceof RunledgerError)) throw error;
      printAside(error instanceof CommandError ? error.message : `${file}: ${error.message}`);
      worst = 2;
    }
  }
  return worst;
}
