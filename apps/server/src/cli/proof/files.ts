import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { bareCheckpoint } from '#contract/execution';
import { Checkpoint, PublicKey } from '#contract/identity';
import { findingsOf, invalid, messageOf, parseJson, utf8Text } from '#kernel';
import { hasValidSignature } from '#proof';
import { CommandError } from '../api-client.js';
import { replaceFile } from '../replace-file.js';

const SMALL_FILE_BYTES = 1024 * 1024;

export async function readBytes(file: string, most: number): Promise<Buffer> {
  try {
    // A pipe has no size, so the read is bounded too.
    const bytes = (await stat(file)).size > most ? undefined : await buffer(createReadStream(file, { end: most }));
    if (!bytes || bytes.length > most) throw new Error(`it is larger than ${most} bytes`);
    return bytes;
  } catch (error) {
    throw new CommandError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

export const writeJson = (file: string, value: unknown): Promise<void> =>
  replaceFile(file, `${JSON.stringify(value)}\n`);

async function readSmall<T>(file: string, read: (text: string) => T): Promise<T> {
  const bytes = await readBytes(file, SMALL_FILE_BYTES);
  try {
    return read(utf8Text(bytes, 'It'));
  } catch (error) {
    throw new CommandError(`${file}: ${messageOf(error)}`);
  }
}

export function readCheckpoint(file: string): Promise<Checkpoint> {
  return readSmall(file, (text) => {
    const shape = Checkpoint.loose().safeParse(parseJson(text, 'It'));
    if (!shape.success) throw new Error(`It is not a checkpoint: ${invalid(findingsOf(shape.error)).message}`);
    if (!hasValidSignature(shape.data)) throw new Error('The checkpoint does not match its own signature');
    return bareCheckpoint(shape.data);
  });
}

const WithKey = z.object({ key: PublicKey }).transform(({ key }) => [key]);
const WithKeys = z.object({ items: z.array(WithKey).min(1) }).transform(({ items }) => items.flat());
const asKey = (text: string): string[] | undefined => PublicKey.array().safeParse([text.trim().toLowerCase()]).data;

/** A key itself, or a file with one: bare, in a checkpoint, or in the list that the API gives. */
export async function readKeys(given: string): Promise<string[]> {
  const key = asKey(given);
  if (key) return key;
  if (!(await stat(given).catch(() => undefined)))
    throw new CommandError('--key takes a public signing key of 64 hexadecimal digits, or a file that holds one');
  return readSmall(given, (text) => {
    const keys = asKey(text) ?? z.union([WithKey, WithKeys]).safeParse(parseJson(text, 'It is no key, and')).data;
    if (!keys) throw new Error('It holds no signing key, checkpoint or list of signing keys');
    return keys;
  });
}
