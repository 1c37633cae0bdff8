import { randomUUID } from 'node:crypto';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { context, propagation, ROOT_CONTEXT, SpanKind, trace } from '@opentelemetry/api';
import type { FastifyInstance } from 'fastify';
import { Log } from '../log.js';
import { Metrics } from './metrics.js';
import { markFailed, tracer, tracing } from './tracing.js';
import { logFieldsOf, visitOf, withVisit, type Visit } from './visit.js';

const REQUEST_ID = 'x-request-id';
const WELL_FORMED = /^[\w.:=-]{8,128}$/;
const PROBES = new Set(['/healthz', '/readyz', '/metrics']);
/** As nginx names a request whose client left before any answer. */
const CLIENT_LEFT = 499;

/** Gives the reply its request's id: the caller's own if that is well formed. */
export function identify(request: IncomingMessage, response: ServerResponse): string {
  const given = request.headers[REQUEST_ID];
  const id = typeof given === 'string' && WELL_FORMED.test(given) ? given : randomUUID();
  response.setHeader(REQUEST_ID, id);
  return id;
}

/** Gives each HTTP request an id, a place in the metrics, a span and a line of the debug log. None of them has its URL. */
@Injectable()
export class Requests {
  private readonly durations;

  constructor(
    metrics: Metrics,
    private readonly log: Log,
  ) {
    this.durations = metrics.durations('request_duration', 'HTTP requests, to their last byte', 'operation', 'status');
  }

  /** Before any route is added. */
  watch(app: FastifyInstance): RequestListener {
    app.addHook('onRequest', (request, _reply, done) => {
      const visit = visitOf(request.raw.headers);
      if (visit) visit.routed = request;
      done();
    });
    app.addHook('onError', (request, _reply, error, done) => {
      if (error instanceof Error) withVisit(error, visitOf(request.raw.headers));
      done();
    });
    return (request, response) => {
      const began = performance.now();
      const visit: Visit = { request: identify(request, response) };
      withVisit(request.headers, visit);
      response.on('close', () => this.ended(visit, request, response, performance.now() - began));
      if (!tracing.on || PROBES.has(request.url ?? '')) {
        app.routing(request, response);
        return;
      }

      const caller = propagation.extract(ROOT_CONTEXT, { traceparent: request.headers.traceparent });
      visit.span = tracer.startSpan(request.method ?? '', { kind: SpanKind.SERVER }, caller);
      context.with(trace.setSpan(caller, visit.span), () => app.routing(request, response));
    };
  }

  private ended(visit: Visit, { method }: IncomingMessage, response: ServerResponse, ms: number): void {
    const status = response.headersSent ? response.statusCode : CLIENT_LEFT;
    const routeOf = (): string | undefined => visit.routed?.routeOptions.url;
    const operation = (visit.operation ??= routeOf() ?? 'unknown');
    this.durations.observe({ operation, status }, ms / 1000);
    if (this.log.debugs)
      this.log.debug('A request ended', { ...logFieldsOf(visit), method, status, ms: Math.round(ms) });

    const { span } = visit;
    if (!span) return;
    span.updateName([method, routeOf()].join(' ').trim()).setAttributes({
      'http.request.method': method,
      'http.route': routeOf(),
      'http.response.status_code': status,
      'runledger.request': visit.request,
      'runledger.tenant': visit.tenant,
      'runledger.run': visit.run,
    });
    if (status >= 500) markFailed(span, String(status));
    span.end();
  }
}
