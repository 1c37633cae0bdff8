import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { currentUser, SiteTokenError } from '#contract/identity';
import { findPassages } from '#contract/retrieval';
import { distinct, RunledgerError } from '#kernel';
import { isUnavailable, Log, Questions } from '#platform';
import { failed, type CallEffect } from '../../domain/effects.js';
import type { ChildRequest, ModelRequest, Outcome, SearchRequest } from '../../domain/events.js';
import { causeOf, seenBy } from '../../domain/state.js';
import { ChatHistory } from '../chats/chat-history.js';
import type { NewRun } from '../commit.js';
import { Deltas } from '../deltas.js';
import { McpCaller } from '../mcp/mcp-caller.js';
import { Models } from '../models/models.js';
import { traced } from '../monitoring/call-spans.js';
import { RunMetrics } from '../monitoring/run-metrics.js';
import { RunTrace } from '../monitoring/run-trace.js';
import { Retries } from '../origins/retries.js';
import { Reuse, type Reused } from '../origins/reuse.js';
import { RunStarter } from '../run-starter.js';
import { SiteTokens } from '../site-tokens.js';
import type { Attempt } from './attempt.js';
import { HttpCaller } from './http-caller.js';

const PAUSE_MS = 500;
const PATIENCE_MS = 10 * 60 * 1000;

export interface Performed extends Reused {
  /** A child run, to be stored in the same commit as the outcome. */
  child?: NewRun;
}

/** Performs one attempt at an effect. Whatever happens, it gives an outcome. */
@Injectable()
export class Performer {
  constructor(
    private readonly questions: Questions,
    private readonly http: HttpCaller,
    private readonly mcp: McpCaller,
    private readonly models: Models,
    private readonly starter: RunStarter,
    private readonly reuse: Reuse,
    private readonly retries: Retries,
    private readonly siteTokens: SiteTokens,
    private readonly history: ChatHistory,
    private readonly deltas: Deltas,
    private readonly metrics: RunMetrics,
    private readonly log: Log,
  ) {}

  async perform(call: CallEffect, attempt: Attempt): Promise<Performed> {
    const deadline = performance.now() + PATIENCE_MS;
    for (;;) {
      try {
        const reused = attempt.state.start.data.fork && (await this.reuse.of(call, attempt));
        return reused ?? (await traced(call, attempt, (within) => this.timed(call, within)));
      } catch (error) {
        // Our own database is only asked before anything goes out, so waiting for it repeats nothing.
        if (!isUnavailable(error) || attempt.signal.aborted || performance.now() > deadline) {
          return { outcome: this.failureOf(error, attempt) };
        }
        await delay(PAUSE_MS);
      }
    }
  }

  private async timed(call: CallEffect, attempt: Attempt): Promise<Performed> {
    const began = performance.now();
    const performed = await this.dispatch(call, attempt).catch((error: unknown): Performed => {
      if (isUnavailable(error)) throw error;
      return { outcome: this.failureOf(error, attempt) };
    });
    // A call that its run gave up says nothing about the far side.
    if (!attempt.signal.aborted) this.metrics.called(call.request, performed.outcome, performance.now() - began);
    return performed;
  }

  private failureOf(error: unknown, { tenant, run, trace, signal }: Attempt): Outcome {
    if (error instanceof SiteTokenError) return failed(error.reason, error.message);
    if (error instanceof RunledgerError) return failed(error.code, error.message);
    if (!signal.aborted)
      this.log.error('An effect failed unexpectedly', error, { tenant, run, trace: trace?.span.traceId });
    return failed('internal', "Something went wrong; the server's log has the cause");
  }

  private async dispatch(call: CallEffect, attempt: Attempt): Promise<Performed> {
    const { request, node, step } = call;
    switch (request.type) {
      case 'SearchRequested':
        return { outcome: await this.search(request.data, attempt) };
      case 'ModelRequested':
        return {
          outcome: await this.askModel(
            (await this.history.expand(attempt.tenant, request.data)).request,
            call,
            attempt,
          ),
        };
      case 'HttpRequested':
        return { outcome: await this.http.call(request.data, attempt) };
      case 'ChildRequested':
        return this.startChild(request.data, node, step, attempt);
      case 'McpToolsRequested':
        return { outcome: await this.mcp.list(request.data, attempt) };
      case 'McpToolCalled':
        return { outcome: await this.mcp.call(request.data, attempt) };
      case 'ImageRequested':
        return { outcome: await this.models.paint(request.data.description, step, attempt) };
      case 'HistoryRequested':
        return { outcome: await this.history.load(request.data.chat, attempt) };
      case 'DelegateCalled':
      case 'ExpressionRequested':
        throw new Error('The engine works this out itself');
    }
  }

  private askModel(
    request: ModelRequest<string>,
    { node, step, attempt: number, passages }: CallEffect,
    attempt: Attempt,
  ): Promise<Outcome> {
    const seq = attempt.state.steps.get(step)?.asked?.seq;
    if (request.stream === false || seq === undefined) return this.models.complete(request, passages, attempt);
    return this.deltas.during(attempt.run, { node, step, request: seq, attempt: number }, (grown) =>
      this.models.complete(request, passages, { ...attempt, grown }),
    );
  }

  private async search(request: SearchRequest<string>, attempt: Attempt): Promise<Outcome> {
    const { tenant, state, signal, maySend } = attempt;
    const url = request.library ? state.start.data.site : undefined;
    const site = url === undefined ? undefined : { url, token: await this.siteTokens.of(attempt), signal, maySend };
    const data = await this.questions.ask(findPassages, { ...request, site, tenant, user: state.start.actor });
    return {
      type: 'SearchCompleted',
      facts: { documents: distinct(data.passages.map(({ document }) => document)) },
      data,
    };
  }

  private async startChild(
    { agent: code, inputs }: ChildRequest<string>,
    node: string,
    step: number,
    attempt: Attempt,
  ): Promise<Performed> {
    const { tenant, run, state } = attempt;
    const { actor, data } = state.start;
    const user = await this.questions.ask(currentUser, { tenant, id: actor });
    if (!user) return { outcome: failed('user-deleted', "The run's user has been deleted or disabled") };

    const lineage = { parent: run, parentNode: node, parentRunStep: step };
    const common = {
      tenant,
      user,
      lineage,
      cause: causeOf(run, state.start),
      siteToken: await this.siteTokens.of(attempt),
    };
    const earlier = state.steps.get(step)?.resumes;
    const child = earlier
      ? await this.retries.admit({ ...common, run: earlier })
      : await this.starter.admit({
          ...common,
          kind: 'agent',
          code,
          inputFor: (agent) => {
            const values =
              inputs?.map(({ name, text }) => [name, text] as const) ??
              [...seenBy(state, step).variables].map(([name, { value }]) => [name, value] as const);
            return Object.fromEntries(values.filter(([name]) => agent?.inputVariables.includes(name)));
          },
          labels: data.labels,
          site: data.site,
        });
    return {
      outcome: { type: 'ChildStarted', facts: { child: child.id, inputs: Object.keys(child.start.data.input) } },
      child: { ...child, trace: RunTrace.begin() },
    };
  }
}
