import type { Page } from '#kernel';
import type { ApiClient } from '../api-client.js';
import { queryOf } from '../run-commands.js';

export async function* itemsOf<T>(api: ApiClient, path: string, query = {}): AsyncGenerator<T> {
  for (let after: string | undefined; ;) {
    const page = await api.call<Page<T>>('GET', `${path}?${queryOf({ ...query, after })}`);
    yield* page.items;
    if (page.next === null) return;
    after = page.next;
  }
}
