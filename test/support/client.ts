import { onPostgres } from './store.js';

/** Calls the public API with one credential. */
export class Client {
  constructor(
    readonly server: { url: string; settled?: () => Promise<unknown> },
    readonly key: string | undefined,
  ) {}

  /** Gives the reply whatever its status. Text and bytes are sent as they are, anything else as JSON. */
  async send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const raw = typeof body === 'string' || Buffer.isBuffer(body);
    const response = await fetch(this.server.url + path, {
      method,
      headers: {
        ...(this.key && { authorization: `Bearer ${this.key}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: raw ? (body as string) : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: (isJson ? JSON.parse(text) : text) as any,
    };
  }

  private async ok(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
    const reply = await this.send(method, path, body, headers);
    // On a slow machine a write may be stored before it is in force.
    if (reply.status === 202 && onPostgres) await this.server.settled?.();
    else if (reply.status !== 200) throw new Error(`${method} ${path} answered ${reply.status}: ${reply.text}`);
    return reply.body;
  }

  get = (path: string) => this.ok('GET', path);
  put = (path: string, body: unknown) => this.ok('PUT', path, body);
  post = (path: string, body: unknown = {}, headers?: Record<string, string>) => this.ok('POST', path, body, headers);
  delete = (path: string) => this.ok('DELETE', path);

  async graphql(query: string, variables?: object) {
    return (await this.send('POST', '/graphql', { query, variables })).body;
  }

  /** As an admin: makes a user with a key. */
  async newUser(code: string, roles: string[] = []) {
    const { id } = await this.put(`/v1/users/${code}`, { name: code, roles });
    const { key } = await this.post(`/v1/users/${code}/keys`);
    return Object.assign(new Client(this.server, key), { id: id as string });
  }
}
