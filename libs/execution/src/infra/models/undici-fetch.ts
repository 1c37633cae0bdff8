import type { ClientOptions } from 'openai';
import type { Dispatcher } from 'undici';

/** The `fetch` that the openai package asks for, over `undici.request`, which costs a fraction of the real one. */
export function fetchThrough(dispatcher: Dispatcher): NonNullable<ClientOptions['fetch']> {
  return async (address, init) => {
    const url = new URL(address instanceof Request ? address.url : address);
    const { statusCode, headers, body } = await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: init?.method ?? 'GET',
      headers: init?.headers as Headers,
      body: init?.body as string | undefined,
      signal: init?.signal,
      opaque: (init as { opaque?: unknown } | undefined)?.opaque,
    });
    const pairs = Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]);
    return new Response(body, { status: statusCode, headers: pairs });
  };
}
