import { Injectable } from '@nestjs/common';
import { RunledgerError } from '#kernel';
import { Log } from '#platform';
import type { Instance, Source } from '../../contract/index.js';
import { fold } from '../../domain/evolve.js';
import type { HubAnswered, HubStatus } from '../../domain/hub/events.js';
import { startBody } from '../../domain/hub/hub-call.js';
import type { ClaimedCall, Settlement } from '../../infra/hub/hub-calls.js';
import { HubClient, HubError } from '../../infra/hub/hub-client.js';
import { toEvent } from '../../infra/run-rows.js';
import { isErasedError, RunReader } from '../runs/run-reader.js';

const HOLD_SECONDS = 20;
/** Only this long is a connection held open for the answer. A slower run is asked about now and then. */
const EAGER_MS = 2 * 60 * 1000;
const SHORTEST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;
const GIVE_UP_CANCELLING_MS = 7 * 24 * 60 * 60 * 1000;

const WITHDRAWN = { status: 'withdrawn', afterMs: 0, moved: true } as const;

/** A change is noticed within a tenth of the time that it took to come. */
const pauseAfter = ({ ageMs }: ClaimedCall): number =>
  Math.min(Math.max(ageMs / 10, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);

function report(call: ClaimedCall, status: HubStatus, instance: string | undefined, message?: string): Settlement {
  if (status === call.status) return { next: { status, instance, afterMs: pauseAfter(call) } };
  const { node, step } = call;
  // A hub that comes and goes must not keep the pauses short.
  const moved = status !== 'unreachable' && (call.status !== 'unreachable' || !call.instance);
  return {
    signal: { type: 'HubReported', node, step, facts: { status, instance }, data: message ? { message } : undefined },
    next: { status, instance, afterMs: moved ? 0 : pauseAfter(call), moved },
  };
}

/** With `site`, so that it is never taken for the document which has that code here. */
function foreign({ url, site, ...source }: Source, hub: string): Source {
  return { ...source, url: /^https?:\/\//i.test(url ?? '') ? url : undefined, site: site ? site : hub };
}

function answer(call: ClaimedCall, facts: HubAnswered['facts'], reply: Instance): HubAnswered {
  const { output, outputVariable, models } = reply;
  const sources = reply.sources.map((source) => foreign(source, call.hub.url));
  const error =
    facts.status === 'failed' ? (reply.error ?? { code: 'unknown', message: 'It gave no cause' }) : undefined;
  const data = { output, outputVariable, sources, models, error };
  return { type: 'HubAnswered', node: call.node, step: call.step, facts, data };
}

/** One turn of a call to a hub: a start, a look or a cancellation. Each can be repeated without harm. */
@Injectable()
export class Errands {
  constructor(
    private readonly client: HubClient,
    private readonly reader: RunReader,
    private readonly log: Log,
  ) {}

  async run(call: ClaimedCall, mayHold: boolean, signal: AbortSignal): Promise<Settlement> {
    try {
      if (call.status === 'withdrawn') return await this.client.cancel(call, signal).then(() => ({}));
      return await (call.instance ? this.look(call, call.instance, mayHold, signal) : this.start(call, signal));
    } catch (error) {
      if (isErasedError(error)) return { next: WITHDRAWN };
      if (error instanceof HubError) return this.afterError(call, error);
      if (error instanceof RunledgerError && error.code === 'tampered')
        return this.afterError(call, new HubError(error.code, error.message));
      throw error;
    }
  }

  private async start(call: ClaimedCall, signal: AbortSignal): Promise<Settlement> {
    const rows = await this.reader.checkedEvents(call.tenant, call.run);
    const body = rows && startBody(fold(rows.map(toEvent)), call.step);
    return body ? report(call, 'running', await this.client.start(call, body, signal)) : { next: WITHDRAWN };
  }

  private async look(call: ClaimedCall, instance: string, mayHold: boolean, signal: AbortSignal): Promise<Settlement> {
    const hold = mayHold && call.status === 'running' && call.ageMs < EAGER_MS;
    const reply = await this.client.read(call, instance, hold ? HOLD_SECONDS : 0, signal).catch((error: unknown) => {
      // A proxy may cut a connection that is held, though the hub is well.
      if (hold && error instanceof HubError && error.passing) return this.client.read(call, instance, 0, signal);
      throw error;
    });
    const { status, usage } = reply;
    if (status === 'waiting') return report(call, status, instance);
    if (status !== 'queued' && status !== 'running')
      return { signal: answer(call, { instance, status, ...usage }, reply) };
    return hold ? { next: { status: 'running', afterMs: SHORTEST_PAUSE_MS } } : report(call, 'running', instance);
  }

  private afterError(call: ClaimedCall, { code, message, passing }: HubError): Settlement {
    const { tenant, run, node, step, status, instance } = call;
    if (status !== 'withdrawn') {
      if (passing) return report(call, 'unreachable', instance ?? undefined, message);
      // An earlier attempt may have started it all the same.
      return { signal: { type: 'HubFailed', node, step, data: { code, message } }, next: WITHDRAWN };
    }
    if (passing && call.ageMs < GIVE_UP_CANCELLING_MS) return { next: { status, afterMs: pauseAfter(call) } };
    if (instance) this.log.warn(`The run ${instance} on a hub could not be cancelled (${code})`, { tenant, run });
    return {};
  }
}
