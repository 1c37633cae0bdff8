import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { LIMITS, messageOf, RunledgerError } from '#kernel';
import { identify, StartupError, STOPPING } from '#platform';

/** Longer than the idle time-out of common load balancers, so that it is they who close. */
const KEEP_ALIVE_MS = 72_000;
const DRAIN_MS = 3000;

const notReady: RequestListener = (request, response) => {
  identify(request, response);
  const alive = request.url === '/healthz';
  const body = alive
    ? { status: 'alive' }
    : new RunledgerError('unavailable', 'The server is starting or stopping').toProblem();
  response.writeHead(alive ? 200 : 503, { 'content-type': alive ? 'application/json' : 'application/problem+json' });
  response.end(JSON.stringify(body));
};

/** Holds the port from the first moment, so that a clash shows at once and health checks answer during migrations. */
export class FrontDoor {
  readonly server: Server = createServer(
    { maxHeaderSize: LIMITS.headerBytes, keepAliveTimeout: KEEP_ALIVE_MS },
    (request, response) => this.listener(request, response),
  );
  private listener = notReady;
  private readonly open = new Set<ServerResponse>();

  /** Gives the address at which this machine reaches the server. */
  async listen(host: string, port: number): Promise<string> {
    try {
      await once(this.server.listen({ host, port, backlog: 4096 }), 'listening');
    } catch (error) {
      throw new StartupError(`HOST, PORT: cannot listen on ${host}:${port}: ${messageOf(error)}`);
    }
    const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
    const name = reachable.includes(':') ? `[${reachable}]` : reachable;
    return `http://${name}:${(this.server.address() as AddressInfo).port}`;
  }

  admit(listener: RequestListener): void {
    this.listener = (request, response) => {
      this.open.add(response);
      response.once('close', () => this.open.delete(response));
      listener(request, response);
    };
  }

  /** Takes no more requests, has those that wait for a run answer now, and gives the rest a moment to finish. */
  async drain(): Promise<void> {
    this.listener = notReady;
    const closed = [...this.open].map((response) => new Promise((resolve) => response.once('close', resolve)));
    for (const response of this.open) response.emit(STOPPING);
    await Promise.race([Promise.all(closed), delay(DRAIN_MS, undefined, { ref: false })]);
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }
}
