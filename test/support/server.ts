import { randomUUID } from 'node:crypto';
import { Client } from './client.js';
import { Command } from './command.js';
import { eventually } from './eventually.js';
import { newStore, OPERATOR_KEY, type Store } from './store.js';

/** `runledger serve` on a port of its own. Its clients follow it across restarts. */
export class Server {
  url = '';
  process!: Command;
  readonly operator = new Client(this, OPERATOR_KEY);

  private constructor(
    readonly store: Store,
    private readonly env: Record<string, string>,
  ) {}

  static async start(env: Record<string, string> = {}, store?: Store) {
    const server = new Server(store ?? (await newStore()), env);
    await server.start();
    return server;
  }

  async start(env: Record<string, string> = {}) {
    const command = new Command(['serve', '--json'], { PORT: '0', ...this.store.env, ...this.env, ...env });
    this.process = command;
    await eventually(() => command.stdout.includes('\n') || !command.running, 100);
    // A test may kill it before it has said where it serves.
    if (command.stdout) this.url = JSON.parse(command.stdout).url;
    else if ((await command.exited) !== null) throw new Error(`The server did not start: ${command.stderr}`);
  }

  stop(signal?: NodeJS.Signals) {
    return this.process.stop(signal);
  }

  settled() {
    return eventually(async () => (await this.store.sql('SELECT FROM platform.awaited'))[0].length === 0);
  }

  /** Stops the server for as long as the scripts take. */
  async sql(...scripts: string[]) {
    await this.stop();
    const results = await this.store.sql(...scripts);
    await this.start();
    return results;
  }

  /** Gives the new tenant's admin. */
  async newTenant(code: string = randomUUID()) {
    const { id, adminKey } = await this.operator.post('/v1/tenants', { code, name: 'Test' });
    return Object.assign(new Client(this, adminKey), { tenant: id as string });
  }
}

export type Admin = Awaited<ReturnType<Server['newTenant']>>;
