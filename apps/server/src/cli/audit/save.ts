import { pipeline } from 'node:stream/promises';
import { replaceFile } from '../replace-file.js';
import { printAside, printJson } from '../terminal.js';

export const STANDARD_OUTPUT = '-';

/** Puts a download in a file, or on standard output. */
export async function save(bytes: AsyncIterable<Uint8Array>, file: string, json?: boolean): Promise<void> {
  if (file === STANDARD_OUTPUT) {
    // As in `| head`, a reader may have had enough.
    return pipeline(bytes, process.stdout, { end: false }).catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
    });
  }
  await replaceFile(file, bytes);
  if (json) printJson({ file });
  else printAside(`Saved ${file}`);
}
