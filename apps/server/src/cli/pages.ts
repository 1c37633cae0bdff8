import type { Page } from '#kernel';
import type { ApiClient } from './api-client.js';

type Query = Record<string, string | number | string[] | undefined>;

export function queryOf(fields: Query): string {
  const given = Object.entries(fields).flatMap(([name, value = []]) =>
    [value].flat().map((each): [string, string] => [name, String(each)]),
  );
  return new URLSearchParams(given).toString();
}

/** The items of a list, fetched a page at a time. */
export async function* itemsOf<T>(api: ApiClient, path: string, query: Query = {}): AsyncGenerator<T> {
  for (let after: string | undefined; ;) {
    const page = await api.call<Page<T>>('GET', `${path}?${queryOf({ ...query, after })}`);
    yield* page.items;
    if (page.next === null) return;
    after = page.next;
  }
}

export async function allOf<T>(api: ApiClient, path: string, query?: Query): Promise<T[]> {
  const items: T[] = [];
  for await (const item of itemsOf<T>(api, path, query)) items.push(item);
  return items;
}
