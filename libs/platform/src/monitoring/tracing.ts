// Spans, through OpenTelemetry's API alone. Until the SDK is started, `tracing.on` is false and callers make none.
import {
  context,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  type Context,
  type Span,
  type SpanContext,
  type SpanOptions,
} from '@opentelemetry/api';
import { RunledgerError } from '#kernel';

interface Tracing {
  on: boolean;
  /** Whether spans may hold prompts, answers and error messages. */
  content: boolean;
  /** The ids that the SDK is to give the next span. */
  nextIds?: SpanContext;
}

export const tracing: Tracing = { on: false, content: false };

export const tracer = trace.getTracer('runledger');

const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;

export const toTraceparent = ({ traceId, spanId, traceFlags }: SpanContext): string =>
  `00-${traceId}-${spanId}-0${traceFlags & 1}`;

export function fromTraceparent(text = ''): SpanContext | undefined {
  const [, traceId, spanId, flags = ''] = TRACEPARENT.exec(text) ?? [];
  return traceId && spanId ? { traceId, spanId, traceFlags: Number.parseInt(flags, 16) } : undefined;
}

export const under = (parent: SpanContext | undefined): Context =>
  parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT;

export const activeSpan = (): SpanContext | undefined =>
  tracing.on ? trace.getSpanContext(context.active()) : undefined;

/** A message can quote a user or a server, so by default only the code is told. */
export function markFailed(span: Span, code: string, message?: string): void {
  span.setAttribute('error.type', code);
  span.setStatus({ code: SpanStatusCode.ERROR, message: tracing.content ? message : undefined });
}

export function markThrown(span: Span, error: unknown): void {
  markFailed(span, error instanceof RunledgerError ? error.code : 'internal');
}

export function inSpan<T>(
  name: string,
  options: SpanOptions,
  work: (span: Span) => Promise<T>,
  parent = context.active(),
): Promise<T> {
  return tracer.startActiveSpan(name, options, parent, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      markThrown(span, error);
      throw error;
    } finally {
      span.end();
    }
  });
}

/** For what outlives a process: its ids are fixed when it begins, and whoever sees it end makes its span. */
export function spanWithIds(ids: SpanContext, parentId: string | undefined, name: string, options: SpanOptions): Span {
  tracing.nextIds = ids;
  const span = tracer.startSpan(name, options, under(parentId ? { ...ids, spanId: parentId } : undefined));
  tracing.nextIds = undefined;
  return span;
}
