import { once } from 'node:events';
import { parseEnvironment, readVariables } from '#platform';
import { startServer, type RunningServer } from '../start-server.js';

export async function serveUntilSignalled(server: RunningServer): Promise<void> {
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await server.stop();
}

export async function serve({ json }: { json?: boolean }): Promise<void> {
  const server = await startServer(parseEnvironment(readVariables()));
  const stopped = serveUntilSignalled(server);
  console.log(
    json
      ? JSON.stringify({ url: server.url })
      : `Runledger is serving at ${server.url} (API reference: ${server.url}/docs)`,
  );
  await stopped;
}
