// A run and its steps outlive processes. So their span ids are fixed at the start, and the owner that ends one makes its span.
import { hash } from 'node:crypto';
import { TraceFlags, type Attributes, type SpanContext } from '@opentelemetry/api';
import {
  activeSpan,
  fromTraceparent,
  markFailed,
  spanWithIds,
  toTraceparent,
  tracer,
  tracing,
  under,
  type EventRow,
} from '#platform';
import type { RunEvent } from '../../domain/events.js';
import type { Graph } from '../../domain/graph.js';
import { errorOf, type RunState, type Step } from '../../domain/state.js';
import { startTimeOf } from '../run-ids.js';
import { clipped } from './content.js';

type Opened = Pick<Step, 'node' | 'parent' | 'tool'> & { at: number };
type StepEnd = Extract<RunEvent, { type: 'NodeCompleted' | 'NodeFailed' | 'NodeCancelled' }>;

interface TracedRun {
  tenant: string;
  id: string;
  state: RunState;
}

const idsOf = ({ tenant, id }: TracedRun): Attributes => ({ 'runledger.tenant': tenant, 'runledger.run': id });

function describe({ node, tool }: Opened, type: string): [name: string, Attributes] {
  if (type === 'deep-agent' || type === 'subagent')
    return [`invoke_agent ${node}`, { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': node }];
  if (tool === undefined) return [`${type} ${node}`, {}];
  return [`execute_tool ${tool}`, { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': tool }];
}

export class RunTrace {
  private readonly open = new Map<number, Opened>();
  readonly traceparent: string;

  private constructor(
    readonly span: SpanContext,
    private readonly parentId?: string,
  ) {
    this.traceparent = toTraceparent(span);
  }

  /** For a new run. Undefined while tracing is off. */
  static begin(parent = activeSpan()): RunTrace | undefined {
    // This span is never ended, so never sent: it only draws the ids and asks the sampler.
    return tracing.on
      ? new RunTrace(tracer.startSpan('run', {}, under(parent)).spanContext(), parent?.spanId)
      : undefined;
  }

  /** For a claimed run, from what its row holds. */
  static resume(stored: string | null | undefined, state: RunState, rows: EventRow[]): RunTrace | undefined {
    const [traceparent, parentId] = stored?.split(' ') ?? [];
    const span = fromTraceparent(traceparent);
    if (!span) return undefined;
    const trace = new RunTrace(span, parentId);
    for (const { type, step, at } of rows) {
      const open = type === 'NodeStarted' && step !== null && state.steps.get(step);
      if (open) trace.open.set(step, { node: open.node, parent: open.parent, tool: open.tool, at: Date.parse(at) });
    }
    return trace;
  }

  get stored(): string {
    return this.parentId ? `${this.traceparent} ${this.parentId}` : this.traceparent;
  }

  spanOf(step: number): SpanContext {
    return { ...this.span, spanId: hash('sha256', `${this.span.spanId}/${step}`).slice(0, 16) };
  }

  /** Makes the spans of all that a commit has ended. `before` is the state that its events follow. */
  committed(run: TracedRun, before: RunState, graph: Graph, events: readonly RunEvent[], at: number): void {
    if (!(this.span.traceFlags & TraceFlags.SAMPLED)) return;
    // A retry begins with steps that its origin opened.
    for (const { id, node, parent, tool } of before.steps.values())
      if (!this.open.has(id)) this.open.set(id, { node, parent, tool, at });
    for (const event of events) {
      if (event.type === 'NodeStarted')
        this.open.set(event.step, { node: event.node, parent: event.facts?.parentStep, tool: event.data?.tool, at });
      else if (event.type === 'NodeCompleted' || event.type === 'NodeFailed' || event.type === 'NodeCancelled')
        this.endStep(run, graph, event.step, at, event, before.steps.get(event.step));
    }
    if (!run.state.ended) return;
    for (const step of this.open.keys()) this.endStep(run, graph, step, at);
    this.endRun(run, at);
  }

  private endStep(run: TracedRun, graph: Graph, step: number, at: number, end?: StepEnd, known?: Step): void {
    const opened = this.open.get(step);
    if (!opened) return;
    this.open.delete(step);
    // A run whose plan was tampered with is ended without one.
    const type = graph.nodes.length > 0 ? graph.node(opened.node).type : 'node';
    const [name, own] = describe(opened, type);
    const parent = opened.parent === undefined ? this.span : this.spanOf(opened.parent);
    const attributes = { ...own, ...idsOf(run), 'runledger.node': opened.node, 'runledger.step': step };
    const span = spanWithIds(this.spanOf(step), parent.spanId, name, { attributes, startTime: opened.at });
    if (tracing.content && opened.tool !== undefined && known?.input)
      span.setAttribute('gen_ai.tool.call.arguments', clipped(known.input.value));
    if (end?.type === 'NodeFailed') markFailed(span, end.facts.code, end.data.message);
    span.end(at);
  }

  private endRun(run: TracedRun, at: number): void {
    const { start, usage, ended } = run.state;
    const { agent, workflow, version, chat } = start.facts;
    const operation = agent === undefined ? 'invoke_workflow' : 'invoke_agent';
    const span = spanWithIds(this.span, this.parentId, `${operation} ${agent ?? workflow}`, {
      startTime: Date.parse(startTimeOf(run.id)),
      attributes: {
        ...idsOf(run),
        'gen_ai.operation.name': operation,
        'gen_ai.agent.name': agent ?? workflow,
        'gen_ai.conversation.id': chat,
        'runledger.workflow.version': version,
        'runledger.run.status': ended,
        // Not under gen_ai.usage, or a backend that adds spans up would count each token twice.
        'runledger.run.input_tokens': usage.inputTokens ?? undefined,
        'runledger.run.output_tokens': usage.outputTokens ?? undefined,
      },
    });
    const error = errorOf(run.state);
    if (error) markFailed(span, error.code, error.message);
    span.end(at);
  }
}
