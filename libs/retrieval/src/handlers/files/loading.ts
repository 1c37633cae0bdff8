import { RunledgerError, type Caller } from '#kernel';
import type { Upload } from '../../contract/index.js';
import { requireReplaceable } from '../document-rules.js';
import type { Check } from '../document-writer.js';

export function bytesOf({ content }: Upload): Buffer {
  if (typeof content === 'string') return Buffer.from(content, 'base64');
  return Buffer.from(content.buffer, content.byteOffset, content.length);
}

/** Two collections may come to the same code, and neither should lose its document for that. */
export function mayLoad(caller: Caller, { collection, takeOver }: Upload, ifMatch?: string): Check {
  return (before) => {
    requireReplaceable(caller, before, ifMatch);
    if (!before || collection === undefined || takeOver) return;
    const { code, origin } = before;
    if (origin?.kind === 'file' && origin.collection === collection) return;
    const owner = origin?.collection ? `the collection "${origin.collection}"` : 'no collection';
    const message = `The document "${code}" exists, and belongs to ${owner}`;
    throw new RunledgerError('conflict', message, [{ code: 'other-collection', message }]);
  };
}
