import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { authorise, isObject, type Download, type Principal, type RoutedOperation } from '#kernel';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import { visitOf } from '../monitoring/visit.js';
import { sendDownload } from './download.js';
import { sendEventStream } from './event-stream.js';
import { inputReader } from './request-input.js';
import { UPLOAD_OPTIONS, uploadReader } from './upload.js';

/** Emitted on each open response when the process begins to stop. */
export const STOPPING = 'runledger:stopping';

/** Aborts when there is no more point in waiting: the client has left, or the process is stopping. */
export function whenGone(reply: FastifyReply): AbortController {
  const gone = new AbortController();
  reply.raw.once('close', () => reply.raw.writableFinished || gone.abort());
  reply.raw.once(STOPPING, () => gone.abort());
  return gone;
}

export function streamBeside(operation: RoutedOperation, all: RoutedOperation[]): RoutedOperation | undefined {
  const isRead = operation.http.method === 'GET';
  return all.find(({ kind, http }) => isRead && kind === 'subscription' && http.path === operation.http.path);
}

/** All but the subscriptions that share a query's route. */
export function withOwnRoute(all: RoutedOperation[]): RoutedOperation[] {
  const shared = new Set(all.filter(({ kind }) => kind === 'query').map((query) => streamBeside(query, all)));
  return all.filter((operation) => !shared.has(operation));
}

type Picture = Record<'mediaType' | 'base64', string>;

/** A model's server chose the bytes, so no browser may take them for anything else, and no cache may keep them. */
function sendPicture(reply: FastifyReply, { mediaType, base64 }: Picture): FastifyReply {
  return reply
    .type(mediaType)
    .header('x-content-type-options', 'nosniff')
    .header('content-security-policy', "default-src 'none'; sandbox")
    .header('cache-control', 'private, no-store')
    .send(Buffer.from(base64, 'base64'));
}

function addRoute(
  app: FastifyInstance,
  dispatcher: Dispatcher,
  operation: RoutedOperation,
  stream: RoutedOperation | undefined,
): void {
  const { method, path, etag, upload, xml, picture, download } = operation.http;
  const readInput = upload ? uploadReader(operation, upload) : inputReader(operation);
  const live = stream && { operation: stream, readInput: inputReader(stream) };
  const streamFor = ({ headers }: FastifyRequest): typeof live =>
    stream === operation || (stream && headers.accept?.toLowerCase().includes('text/event-stream')) ? live : undefined;

  app.route({
    method,
    url: path.replace(/\{(\w+)\}/g, ':$1'),
    ...(upload && UPLOAD_OPTIONS),
    // Before the body is read, so that a stranger cannot make us hold one.
    onRequest: async (request) => {
      const visit = visitOf(request.headers);
      if (visit) visit.operation = (streamFor(request)?.operation ?? operation).name;
      const principal = await dispatcher.authenticate(request);
      authorise(principal, operation.permission);
      request.setDecorator('principal', principal);
    },
    handler: async (request: FastifyRequest, reply: FastifyReply) => {
      const principal = request.getDecorator<Principal>('principal');
      const gone = whenGone(reply);
      if (live && streamFor(request)) {
        return sendEventStream(
          reply,
          await dispatcher.subscribe(live.operation, request, principal, live.readInput(request), gone),
          live.operation.http,
        );
      }
      const { output, inForce } = await dispatcher.dispatch(operation, principal, readInput(request), gone.signal);
      const version = etag && isObject(output) ? output[etag] : undefined;
      if (typeof version === 'number') reply.header('etag', `"${version}"`);
      if (xml && typeof output === 'string') return reply.type('application/xml; charset=utf-8').send(output);
      if (download) return sendDownload(reply, output as Download, dispatcher);
      if (picture) return sendPicture(reply, output as Picture);
      return reply
        .status(inForce ? 200 : 202)
        .type('application/json')
        .send(JSON.stringify(output));
    },
  });
}

export function addRestRoutes(app: FastifyInstance, dispatcher: Dispatcher, operations: RoutedOperation[]): void {
  app.decorateRequest('principal', null);
  // Bodies are read whatever their declared type, so that `curl -d` works with no header.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  for (const operation of withOwnRoute(operations)) {
    addRoute(app, dispatcher, operation, streamBeside(operation, operations));
  }
}
