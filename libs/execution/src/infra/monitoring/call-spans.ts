// The span of one attempt at a call, by OpenTelemetry's conventions for GenAI, HTTP and MCP.
import { context, SpanKind, type Attributes, type Span } from '@opentelemetry/api';
import { inSpan, markFailed, toTraceparent, tracing, under } from '#platform';
import type { CallEffect } from '../../domain/effects.js';
import type { Outcome, Request } from '../../domain/events.js';
import { modelFact } from '../../domain/spending.js';
import type { Attempt } from '../effects/attempt.js';
import { clip, inputMessages, outputMessages } from './content.js';

const withContent = (attributes: () => Attributes): Attributes => (tracing.content ? attributes() : {});

/** A path can hold content, and a query or a login a credential. */
export function serverOf(address: string): Attributes {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) return {};
  return {
    'server.address': url.hostname,
    'server.port': Number(url.port || (url.protocol === 'https:' ? 443 : 80)),
    'url.full': url.origin + (tracing.content ? url.pathname : ''),
  };
}

/** Undefined for what calls nobody. */
function describe({ type, data }: Request<string>): [name: string, Attributes] | undefined {
  switch (type) {
    case 'ModelRequested': {
      const messages = withContent(() => ({ 'gen_ai.input.messages': inputMessages(data.messages) }));
      return ['chat', { 'gen_ai.operation.name': 'chat', ...messages }];
    }
    case 'ImageRequested':
      return ['generate_content', { 'gen_ai.operation.name': 'generate_content', 'gen_ai.output.type': 'image' }];
    case 'SearchRequested': {
      const source = [...(data.library ? ['library'] : []), ...data.dataSources].join(',');
      const query = withContent(() => ({ 'gen_ai.retrieval.query.text': clip(data.query) }));
      return [
        `retrieval ${source}`,
        { 'gen_ai.operation.name': 'retrieval', 'gen_ai.data_source.id': source, ...query },
      ];
    }
    case 'HttpRequested':
      return [data.method, { 'http.request.method': data.method, ...serverOf(data.url) }];
    case 'McpToolsRequested':
      return ['tools/list', { 'mcp.method.name': 'tools/list', ...serverOf(data.url) }];
    case 'McpToolCalled':
      return [`tools/call ${data.tool}`, { 'mcp.method.name': 'tools/call', ...serverOf(data.url) }];
    case 'ChildRequested':
    case 'HistoryRequested':
    case 'DelegateCalled':
    case 'ExpressionRequested':
      return undefined;
  }
}

function record(span: Span, outcome: Outcome): void {
  const { facts } = outcome;
  if (facts && 'inputTokens' in facts) {
    span.setAttributes({
      'gen_ai.usage.input_tokens': facts.inputTokens ?? undefined,
      'gen_ai.usage.output_tokens': facts.outputTokens ?? undefined,
    });
  }
  if (outcome.type === 'AttemptFailed') markFailed(span, outcome.data.code, outcome.data.message);
  if (outcome.type === 'HttpResponded') span.setAttribute('http.response.status_code', outcome.facts.status);
  if (outcome.type === 'SearchCompleted') span.setAttribute('runledger.passages', outcome.data.passages.length);
  if (outcome.type === 'ImageGenerated') span.setAttribute('gen_ai.response.model', outcome.data.model);
  if (outcome.type !== 'ModelReplied') return;
  span.setAttributes({
    'gen_ai.response.model': modelFact(outcome.data.model),
    'gen_ai.response.finish_reasons': [modelFact(outcome.data.finishReason)],
    ...withContent(() => ({ 'gen_ai.output.messages': outputMessages(outcome.data) })),
  });
}

/** Performs the attempt within its step's span, and passes the trace on to whoever it calls. */
export function traced<Result extends { outcome: Outcome }>(
  call: CallEffect,
  attempt: Attempt,
  perform: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  const { trace, tenant, run } = attempt;
  if (!trace) return perform(attempt);
  const step = under(trace.spanOf(call.step));
  const described = describe(call.request);
  if (!described) return context.with(step, () => perform(attempt));

  const [name, own] = described;
  const attributes = { ...own, 'runledger.tenant': tenant, 'runledger.run': run, 'runledger.attempt': call.attempt };
  const within = async (span: Span): Promise<Result> => {
    const headers = { ...attempt.headers, traceparent: toTraceparent(span.spanContext()) };
    const result = await perform({ ...attempt, headers, span });
    record(span, result.outcome);
    return result;
  };
  return inSpan(name, { kind: SpanKind.CLIENT, attributes }, within, step);
}
