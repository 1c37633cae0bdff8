import type { RoutedOperation } from '#kernel';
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
