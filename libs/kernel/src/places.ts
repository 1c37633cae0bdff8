// Where an operation's input stands in an HTTP request. The server reads by it, and the console writes by it.
import type { Route } from './operation.js';

export const ON_BEHALF_OF = 'Liferay-AI-Hub-Cell-On-Behalf-Of';

/** Input fields that travel as headers, in whichever operation has them. */
export const HEADER_OF: Readonly<Record<string, string>> = {
  ifMatch: 'If-Match',
  idempotencyKey: 'Idempotency-Key',
  lastEventId: 'Last-Event-ID',
  onBehalfOf: ON_BEHALF_OF,
};

export type Place = 'path' | 'header' | 'query' | 'body' | 'file';

export function placeOf(name: string, { method, path, file }: Route): Place {
  if (path.includes(`{${name}}`)) return 'path';
  if (name in HEADER_OF) return 'header';
  if (name === file) return 'file';
  return method === 'GET' || method === 'DELETE' ? 'query' : 'body';
}
