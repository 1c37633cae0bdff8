import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { LIMITS, messageOf } from '#kernel';
import { verdictOn, type Verdict } from '#workflow-verdict';
import { counted, findingLine, oneLine, print, printJson } from './terminal.js';

const EXIT = { valid: 0, invalid: 1, unread: 2 };

type Report = Omit<Verdict, 'definition'> & { file: string };

function printReport({ file, valid, errors, warnings }: Report): void {
  const summary = [
    valid ? 'valid' : counted(errors.length, 'error'),
    ...(warnings.length > 0 ? [counted(warnings.length, 'warning')] : []),
  ];
  for (const error of errors) print(findingLine({ ...error, file }, 'error'));
  for (const warning of warnings) print(findingLine({ ...warning, file }, 'warning'));
  print(oneLine(`${file}: ${summary.join(', ')}`));
}

async function check(file: string): Promise<[Report, exit: number]> {
  let bytes: Buffer;
  try {
    // One byte more than the limit is enough to be refused.
    bytes = await buffer(createReadStream(file, { end: LIMITS.bodyBytes }));
  } catch (error) {
    const errors = [{ code: 'unreadable-file', message: `The file cannot be read: ${messageOf(error)}` }];
    return [{ file, valid: false, errors, warnings: [] }, EXIT.unread];
  }
  const { valid, errors, warnings } = verdictOn(bytes);
  return [{ file, valid, errors, warnings }, valid ? EXIT.valid : EXIT.invalid];
}

export async function validate(files: string[], { json }: { json?: boolean }): Promise<number> {
  const reports: Report[] = [];
  let worst = EXIT.valid;
  for (const file of files) {
    const [report, exit] = await check(file);
    worst = Math.max(worst, exit);
    if (json) reports.push(report);
    else printReport(report);
  }
  if (json) printJson({ valid: worst === EXIT.valid, files: reports });
  return worst;
}
