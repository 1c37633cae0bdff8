import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { cleanUpLater } from './cleanup.js';

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** Whether the connection has ended, with or without an answer. */
  closed: boolean;
}

export type Behaviour = (response: ServerResponse, request: Received) => unknown;

export const answers =
  (body: string | Buffer, status = 200, headers = {}): Behaviour =>
  (response) =>
    response.writeHead(status, headers).end(body);
export const neverAnswers: Behaviour = () => undefined;

/** The far side of a call, on loopback: an outside API or a model. */
export class StandIn {
  url = '';
  host = '';
  requests: Received[] = [];
  private script: Behaviour[] = [answers('ok')];

  static async start() {
    const standIn = new StandIn();
    const server = createServer(async (request, response) => {
      const body = await text(request).catch(() => undefined);
      if (body === undefined) return;
      const received = { method: request.method!, url: request.url!, headers: request.headers, body, closed: false };
      response.once('close', () => (received.closed = true));
      standIn.requests.push(received);
      (standIn.script.length > 1 ? standIn.script.shift()! : standIn.script[0])(response, received);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    standIn.host = `127.0.0.1:${(server.address() as any).port}`;
    standIn.url = `http://${standIn.host}`;
    cleanUpLater(() => server.close().closeAllConnections());
    return standIn;
  }

  /** Forgets earlier requests. The behaviours are used in turn, and the last one stays. */
  will(...script: Behaviour[]) {
    this.requests = [];
    this.script = script;
  }

  /** Holds each answer back until the returned function is called. */
  willHold(behaviour: Behaviour) {
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    this.will((response, request) => released.then(() => behaviour(response, request)));
    return release;
  }
}
