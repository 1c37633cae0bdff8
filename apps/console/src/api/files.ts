import { LIMITS, utf8Text, type RoutedOperation } from '#kernel';
import { send } from './client';
import type { Input } from './request';

export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Through `fetch` and not a link, so that a refusal is a message and not a saved file. */
export async function download<O extends RoutedOperation>(operation: O, input: Input<O>, name: string): Promise<void> {
  saveFile(name, await (await send(operation, input)).blob());
}

/** A chosen file that goes to the server as a request's body. `File.text` would mangle any encoding but UTF-8. */
export async function textIn(file: File): Promise<string> {
  const what = `The file ${file.name}`;
  if (file.size > LIMITS.bodyBytes) throw new Error(`${what} is larger than ${LIMITS.bodyBytes / 2 ** 20} MiB`);
  return utf8Text(new Uint8Array(await file.arrayBuffer()), what);
}
