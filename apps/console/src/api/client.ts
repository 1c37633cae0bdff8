import { EventSourceParserStream, type EventSourceMessage } from 'eventsource-parser/stream';
import { getSession, type Session } from '#contract/identity';
import type { OutputOf, RoutedOperation } from '#kernel';
import { credentialHeaders, useCredentials } from './credentials';
import { hasCode, refusal, unreachable, type ApiError } from './problem';
import { requestFor, type Input } from './request';

/** Throws an `ApiError` for any answer but a success. */
export async function fetchOk(url: string | URL, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(url, init).catch((error: unknown) => {
    throw init.signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  throw refusal(response.status, await response.json().catch(() => undefined));
}

function noting(error: unknown): never {
  if (!hasCode(error, 'unauthenticated') || !useCredentials.getState().session) throw error;
  useCredentials.setState({ ended: true });
  throw refusal(401, { ...error.problem, detail: 'You had been signed out, so this was not done. Try again' });
}

/** A sign-in in another tab replaces the cookie, and with it the CSRF token. True when this tab can go on with it. */
async function adoptedSession(): Promise<boolean> {
  const held = useCredentials.getState().session;
  if (!held) return false;
  const now = (await (await fetchOk(requestFor(getSession, {}).url)).json()) as Session;
  if (now.csrfToken === held.csrfToken) return false;
  const same = now.user.id === held.user.id;
  useCredentials.setState(same ? { session: now } : { ended: true });
  return same;
}

/** The raw response, for a download or a picture. */
export function send<O extends RoutedOperation>(
  operation: O,
  input: Input<O>,
  signal?: AbortSignal,
): Promise<Response> {
  const { url, headers, body } = requestFor(operation, input);
  const { method } = operation.http;
  const accept: Record<string, string> = operation.kind === 'subscription' ? { accept: 'text/event-stream' } : {};
  const attempt = (): Promise<Response> =>
    fetchOk(url, { method, body, signal, headers: { ...headers, ...accept, ...credentialHeaders() } });
  return attempt()
    .catch(async (error: unknown) => {
      if (method !== 'GET' && hasCode(error, 'forbidden') && (await adoptedSession())) return attempt();
      throw error;
    })
    .catch(noting);
}

export async function call<O extends RoutedOperation>(
  operation: O,
  input: Input<O>,
  signal?: AbortSignal,
): Promise<OutputOf<O>> {
  return (await (await send(operation, input, signal)).json()) as OutputOf<O>;
}

/** A subscription's server-sent events, until the server ends it. To resume, give `lastEventId`. */
export async function* follow<O extends RoutedOperation>(
  operation: O,
  input: Input<O>,
  signal: AbortSignal,
): AsyncGenerator<EventSourceMessage> {
  const { body } = await send(operation, input, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) yield next.value;
}

/** `fetch` does not tell how much it has sent. */
export function upload<O extends RoutedOperation & { http: { upload: string } }>(
  operation: O,
  input: Omit<Input<O>, O['http']['upload']>,
  file: Blob,
  onProgress: (share: number) => void,
): Promise<OutputOf<O>> {
  const { url, headers } = requestFor(operation, input);
  return new Promise<OutputOf<O>>((resolve, reject: (error: ApiError) => void) => {
    const request = new XMLHttpRequest();
    request.open(operation.http.method, url);
    request.responseType = 'json';
    const all = { ...headers, ...credentialHeaders(), 'content-type': 'application/octet-stream' };
    for (const [name, value] of Object.entries(all)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(unreachable());
    request.onload = () => {
      if (request.status < 300) resolve(request.response as OutputOf<O>);
      else reject(refusal(request.status, request.response));
    };
    request.send(file);
  }).catch(noting);
}
