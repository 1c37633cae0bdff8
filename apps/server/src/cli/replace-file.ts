import { randomUUID } from 'node:crypto';
import { rename, rm, writeFile } from 'node:fs/promises';
import { messageOf } from '#kernel';
import { CommandError } from './api-client.js';

/** Whole or not at all: the file that it replaces may be the only evidence that someone has. */
export async function replaceFile(file: string, content: string | AsyncIterable<Uint8Array>): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, content, { mode: 0o600, flush: true });
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw error instanceof CommandError ? error : new CommandError(`${file} cannot be written: ${messageOf(error)}`);
  }
}
