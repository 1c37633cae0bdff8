import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf } from '#kernel';
import { readableEncoding } from './formats/decode.js';
import { unreadable } from './reading.js';

const LF = 0x0a;

/** A file's bytes, unpacked if they are gzipped. */
export async function* unpacked(file: Readable, gzipped: boolean, maxBytes = Infinity): AsyncGenerator<Buffer> {
  // Whichever stream fails, the last one throws it below.
  const chunks: AsyncIterable<Buffer> = gzipped ? pipeline(file, createGunzip(), () => undefined) : file;
  let size = 0;
  try {
    for await (const chunk of chunks) {
      if ((size += chunk.length) > maxBytes) break;
      yield chunk;
    }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw error;
    throw unreadable('damaged', `The file is damaged, or is not gzip: ${messageOf(error)}`);
  }
  if (size > maxBytes)
    throw unreadable('too-large', `The file unpacks to more than ${maxBytes} bytes; split it, or use runledger ingest`);
}

/** Undefined stands for a line that is too long. `readline` would hold such a line whole, and hide bad UTF-8. */
export async function* linesOf(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer | undefined> {
  let parts: Buffer[] = [];
  let length = 0;
  let first = true;
  const add = (part: Buffer): void => {
    if ((length += part.length) <= maxBytes) parts.push(part);
  };
  const take = (): Buffer | undefined => {
    const line = length <= maxBytes ? Buffer.concat(parts) : undefined;
    [parts, length] = [[], 0];
    return line;
  };

  for await (const chunk of chunks) {
    if (first) readableEncoding(chunk);
    first = false;
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      add(chunk.subarray(start, end));
      yield take();
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  if (length > 0) yield take();
}
