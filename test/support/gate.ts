import { text } from 'node:stream/consumers';
import { request as send } from 'undici';
import { StandIn, type Behaviour, type Received } from './stand-in.js';

/** A server's public address, which stays across its restarts and shows what comes by. */
export async function startGate(behind: () => { url: string }) {
  const standIn = await StandIn.start();
  const forward = async ({ method, url, headers: { host, connection, ...headers }, body }: Received) => {
    const reply = await send(behind().url + url, { method, headers, body: body || undefined });
    return { status: reply.statusCode, body: await text(reply.body) };
  };
  const passes: Behaviour = (response, request) =>
    forward(request).then(
      ({ status, body }) => response.writeHead(status).end(body),
      () => response.destroy(),
    );
  const swallowsAnswer: Behaviour = (_response, request) => forward(request);
  standIn.will(passes);
  return Object.assign(standIn, { passes, swallowsAnswer, forward });
}

export type Gate = Awaited<ReturnType<typeof startGate>>;
