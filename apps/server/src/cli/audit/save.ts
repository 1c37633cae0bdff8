import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '#kernel';
import { CommandError } from '../api-client.js';
import { printAside, printJson } from '../terminal.js';

export const STANDARD_OUTPUT = '-';

/** The file gets its name only when it is whole, so a failure leaves no part of it, and harms no earlier one. */
export async function save(bytes: AsyncIterable<Uint8Array>, file: string, json?: boolean): Promise<void> {
  if (file === STANDARD_OUTPUT) {
    // As in `| head`, a reader may have had enough.
    return pipeline(bytes, process.stdout, { end: false }).catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
    });
  }
  const partial = `${file}.${process.pid}.part`;
  try {
    await pipeline(bytes, createWriteStream(partial, { mode: 0o600 }));
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw error instanceof CommandError ? error : new CommandError(`Cannot write ${file}: ${messageOf(error)}`);
  }
  if (json) printJson({ file });
  else printAside(`Saved ${file}`);
}
