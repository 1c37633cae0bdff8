import type { z } from 'zod';
import { HEADER_OF, placeOf, type RoutedOperation } from '#kernel';

export type Input<O extends RoutedOperation> = z.input<O['input']>;

export interface Outgoing {
  url: string;
  headers: Record<string, string>;
  body?: string;
}

export const addressOf = (path: string): URL => new URL(`.${path}`, document.baseURI);

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** Puts each field of an operation's input where the server looks for it. */
export function requestFor({ http }: RoutedOperation, input: object): Outgoing {
  const given = Object.entries<unknown>({ ...input }).filter(([, value]) => value !== undefined);
  const values = new Map(given);
  const url = addressOf(
    http.path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(asText(values.get(name)))),
  );
  const headers: Record<string, string> = {};
  const fields: [string, unknown][] = [];
  for (const [name, value] of given) {
    const place = placeOf(name, http);
    if (place === 'header') headers[HEADER_OF[name] ?? name] = asText(value);
    else if (place === 'query' || (place === 'body' && http.upload))
      for (const each of [value].flat()) url.searchParams.append(name, asText(each));
    else if (place === 'body') fields.push([name, value]);
  }
  if (http.upload || http.method === 'GET' || http.method === 'DELETE') return { url: url.href, headers };
  const body = asText(http.file ? values.get(http.file) : Object.fromEntries(fields));
  return { url: url.href, headers: { ...headers, 'content-type': 'application/json' }, body };
}

/** For an image's `src`, or a link that the browser follows by itself. */
export const urlOf = <O extends RoutedOperation>(operation: O, input: Input<O>): string =>
  requestFor(operation, input).url;
