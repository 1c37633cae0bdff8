import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import { LIMITS } from '#kernel';
import { OutboundError, type OutboundClient, type OutboundRequest } from '#platform';

const WITHOUT_BODY = new Set([204, 205, 304]);

/** Makes one request through the door out. The response comes with its headers, and `done` with its end. */
export function boundedFetch(outbound: OutboundClient, origin: string) {
  let [requests, bytes] = [0, 0];
  const excess = (what: string): OutboundError => new OutboundError('response-too-large', `${origin} ${what}`);

  return (request: OutboundRequest): { response: ReturnType<FetchLike>; done: Promise<unknown> } => {
    if (request.method !== 'DELETE' && ++requests > LIMITS.mcpRequests)
      throw excess(`had not finished after ${LIMITS.mcpRequests} requests`);
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const writer = writable.getWriter();
    // The SDK cancels a body that it has no use for.
    const unread = (): undefined => undefined;
    let respond: (response: Response) => void;
    const head = new Promise<Response>((resolve) => (respond = resolve));
    const done = outbound.request({
      ...request,
      // The SDK follows those within the origin, each through here.
      redirect: 'manual',
      wantsBody: (status, headers) => {
        const pairs = Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]);
        respond(new Response(WITHOUT_BODY.has(status) ? null : readable, { status, headers: pairs }));
        return true;
      },
      onChunk: (chunk) => {
        if ((bytes += chunk.length) > LIMITS.responseBytes)
          throw excess(`sent more than ${LIMITS.responseBytes} bytes`);
        writer.write(chunk).catch(unread);
      },
    });
    done.then(
      () => void writer.close().catch(unread),
      (error: unknown) => void writer.abort(error).catch(unread),
    );
    return { response: Promise.race([head, done.then(() => head)]), done };
  };
}
