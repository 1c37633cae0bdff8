import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { callToken, excerpt, redacted, tenantUri } from '#contract/identity';
import { CAUSE_HEADER, causeText, LIMITS, mayPass, Problem, type JsonObject } from '#kernel';
import { OutboundClient, OutboundError, Questions } from '#platform';
import { Instance, INSTANCES_PATH } from '../../contract/index.js';
import type { ClaimedCall } from './hub-calls.js';

const ANSWER_MS = 15_000;

/** It goes into a URL and into events' headers. */
const Started = z.object({ externalReferenceCode: z.uuid() });

export class HubError extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** Whether another attempt may go differently. */
    readonly passing = false,
  ) {
    super(message);
  }
}

interface HubRequest<S> {
  method: 'GET' | 'POST';
  path: string;
  body?: string;
  waitSeconds?: number;
  reply: S;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Calls a hub's routes as a run's user. Whatever goes wrong on the way there is a `HubError`. */
@Injectable()
export class HubClient {
  constructor(
    private readonly questions: Questions,
    private readonly outbound: OutboundClient,
  ) {}

  /** Gives the id of the hub's run, which is the same on every attempt. */
  async start(call: ClaimedCall, fields: JsonObject, signal: AbortSignal): Promise<string> {
    const body = JSON.stringify(fields);
    if (Buffer.byteLength(body) > LIMITS.bodyBytes)
      throw new HubError('too-large', `The variables take more than the ${LIMITS.bodyBytes} bytes that a hub accepts`);
    return (await this.send(call, { method: 'POST', path: '', body, reply: Started }, signal)).externalReferenceCode;
  }

  read(call: ClaimedCall, instance: string, waitSeconds: number, signal: AbortSignal): Promise<Instance> {
    const path = `/${instance}?wait=${waitSeconds}`;
    return this.send(call, { method: 'GET', path, waitSeconds, reply: Instance }, signal);
  }

  /** By its key, since a start whose answer was lost has given no id. */
  async cancel(call: ClaimedCall, signal: AbortSignal): Promise<void> {
    await this.send(call, { method: 'POST', path: '/cancel', body: '{}', reply: z.unknown() }, signal);
  }

  private async send<S extends z.ZodType>(
    { tenant, run, step, hub, user, userCode, agent, root = run, depth = 0, status: standing }: ClaimedCall,
    { method, path, body, waitSeconds = 0, reply }: HubRequest<S>,
    signal: AbortSignal,
  ): Promise<z.output<S>> {
    const formerCode = standing === 'withdrawn' ? userCode : undefined;
    const token = await this.questions.ask(callToken, { tenant, user, audience: tenantUri(hub), agent, formerCode });
    if (!token) throw new HubError('user-deleted', "The run's user has been deleted or disabled");
    const posted = body && {
      'content-type': 'application/json',
      'idempotency-key': `${run}.${step}.1`,
      [CAUSE_HEADER]: causeText({ root, depth: depth + 1 }),
    };
    const response = await this.outbound
      .request({
        url: new URL(hub.url + INSTANCES_PATH + path),
        method,
        headers: { 'user-agent': 'Runledger', 'accept-encoding': 'identity', ...posted },
        credentials: { authorization: `Bearer ${token}` },
        body,
        timeoutMs: ANSWER_MS + waitSeconds * 1000,
        signal,
        redirect: 'manual',
      })
      .catch((error: unknown) => {
        if (!(error instanceof OutboundError)) throw error;
        throw new HubError(error.code, error.message, error.code === 'timeout' || error.code === 'connection-failed');
      });

    const { status } = response;
    const text = redacted(new TextDecoder().decode(response.body), [token]);
    if (status < 200 || status >= 300) {
      const cause = excerpt(Problem.safeParse(parsed(text)).data?.detail ?? text);
      const message = `The hub ${hub.url} answered with status ${status}${cause && `: ${cause}`}`;
      throw new HubError('hub-refused', message, mayPass(status));
    }
    const { success, data } = reply.safeParse(parsed(text));
    if (success) return data;
    throw new HubError('unreadable-response', `${hub.url} did not answer as a Runledger hub does: ${excerpt(text)}`);
  }
}
