import { parseEnvironment, readVariables } from '#platform/settings';
import { startServer } from '../start-server.js';
import { print, printJson } from './terminal.js';

const STOP_DEADLINE_MS = 18_000;

/** The handlers stay: npm passes on the Ctrl-C that the terminal has sent already, and that must not cut the stop short. */
export function untilSignalled(): Promise<unknown> {
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

export async function serve({ json }: { json?: boolean }): Promise<number> {
  const server = await startServer(parseEnvironment(readVariables()));
  const signalled = untilSignalled();
  if (json) printJson({ url: server.url });
  else print(`Runledger is serving at ${server.url}`);
  await signalled;
  // With a database that is silent each step would wait out its time-out. Leaving at once is safe: the lease runs out.
  setTimeout(() => process.exit(1), STOP_DEADLINE_MS).unref();
  await server.stop();
  // A client of a broker that is away may still be trying to say goodbye.
  setTimeout(() => process.exit(), 500).unref();
  return 0;
}
