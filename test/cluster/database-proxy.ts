import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { cleanUpLater } from '../support/cleanup.js';

/** Stands between a process and the test's own PostgreSQL, and can lose the acknowledgement of a statement. */
export class DatabaseProxy {
  url = '';
  lost = 0;
  private marks: string[] = [];

  static async start(database: string) {
    const proxy = new DatabaseProxy();
    const target = new URL(database);
    const server = createServer((client) => {
      const upstream = connect(Number(target.port), target.hostname);
      const close = () => [client, upstream].forEach((socket) => socket.destroy());
      let swallowing = false;
      client.on('data', (bytes) => {
        const index = proxy.marks.findIndex((mark) => bytes.includes(mark));
        if (index !== -1) swallowing = proxy.marks.splice(index, 1).length > 0;
        upstream.write(bytes);
      });
      upstream.on('data', (bytes) => {
        if (!swallowing) return client.write(bytes);
        // ReadyForQuery, idle: the statement has committed.
        if (bytes.includes('Z\0\0\0\x05I')) {
          proxy.lost++;
          close();
        }
      });
      for (const socket of [client, upstream]) socket.setNoDelay().on('error', close).on('close', close);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    cleanUpLater(() => void server.close());
    proxy.url = Object.assign(new URL(database), { port: (server.address() as any).port }).href;
    return proxy;
  }

  /** Each mark is some text of the statement or its parameters, and is used once. */
  loseAcknowledgements(...marks: string[]) {
    this.lost = 0;
    this.marks = marks;
  }
}
