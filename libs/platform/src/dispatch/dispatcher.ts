import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { validate as isUuid } from 'uuid';
import {
  authorise,
  CAUSE_HEADER,
  causeIn,
  isObject,
  parseOrRefuse,
  RunledgerError,
  whoHolds,
  type Operation,
  type Presented,
  type Principal,
  type Problem,
} from '#kernel';
import { Log } from '../log.js';
import { Outbox } from '../messaging/outbox.js';
import { Metrics } from '../monitoring/metrics.js';
import { inSpan, tracing, under } from '../monitoring/tracing.js';
import { failureIn, logFieldsOf, visitOf, withVisit } from '../monitoring/visit.js';
import { Standings } from '../tenancy/standings.js';
import { envelopeFor } from './bindings.js';
import { OpenStreams } from './open-streams.js';
import { Questions } from './questions.js';

const RECHECK_MS = 2000;

export interface Outcome {
  output: unknown;
  /** False when a write is stored, but the contexts that act on it have not applied it yet. */
  inForce: boolean;
}

const rightsOf = (principal: Principal): string => JSON.stringify(principal.kind === 'user' && principal.user.roles);

/** The run that an operation's input or output is about. */
function runIn(operation: Operation, value: unknown): string | undefined {
  if (operation.kind === 'relation' || !operation.http.path.startsWith('/v1/runs') || !isObject(value))
    return undefined;
  return typeof value.id === 'string' && isUuid(value.id) ? value.id : undefined;
}

/** The one way in, for every transport: authenticate, authorise, parse, and call the bus. */
@Injectable()
export class Dispatcher {
  private readonly streams = new OpenStreams();
  private readonly failures;

  constructor(
    private readonly standings: Standings,
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly questions: Questions,
    private readonly outbox: Outbox,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.failures = metrics.counter(
      'internal_errors',
      'Requests that failed for an unforeseen cause, on any transport',
    );
  }

  /** `counts` is false where a request that has been let in is looked at again. */
  async authenticate(presented: Presented, counts = true): Promise<Principal> {
    const visit = visitOf(presented.headers);
    try {
      const principal = withVisit(await this.questions.ask(whoHolds, presented), visit);
      if (principal.kind === 'operator') return principal;
      if (visit) visit.tenant = principal.tenant;
      principal.stamp = await this.standings.admit(principal.tenant, counts);
      principal.cause = causeIn(presented.headers[CAUSE_HEADER]);
      return principal;
    } catch (error) {
      throw failureIn(visit, error);
    }
  }

  async dispatch(operation: Operation, principal: Principal, raw: unknown, gone: AbortSignal): Promise<Outcome> {
    const visit = visitOf(principal);
    const carryOut = (): Promise<Outcome> => this.carryOut(operation, principal, raw, gone);
    try {
      if (visit) visit.run ??= runIn(operation, raw);
      const outcome = await (tracing.on
        ? inSpan(operation.name, {}, carryOut, visit?.span && under(visit.span.spanContext()))
        : carryOut());
      if (visit) visit.run ??= runIn(operation, outcome.output);
      return outcome;
    } catch (error) {
      throw failureIn(visit, error);
    }
  }

  private async carryOut(
    operation: Operation,
    principal: Principal,
    raw: unknown,
    gone: AbortSignal,
  ): Promise<Outcome> {
    authorise(principal, operation.permission);
    const storesFile = operation.kind === 'command' && operation.http.file !== undefined;
    if (storesFile && principal.kind === 'user') await this.standings.requireStorage(principal.tenant);
    const envelope = new (envelopeFor(operation))([principal, parseOrRefuse(operation.input, raw), gone]);
    if (operation.kind !== 'command') return { output: await this.queries.execute(envelope), inForce: true };
    // One request may hold several commands, and each must see what those before it wrote.
    const output: unknown = await this.commands.execute(envelope).finally(() => {
      if (principal.kind === 'user') principal.stamp = undefined;
    });
    return { output, inForce: principal.kind === 'operator' || (await this.outbox.settled(principal)) };
  }

  /** Opens a subscription, which ends when `end` aborts, or the credential stops giving the rights that it gave. */
  async subscribe(
    operation: Operation,
    presented: Presented,
    principal: Principal,
    raw: unknown,
    end: AbortController,
  ): Promise<AsyncIterable<unknown>> {
    const { output } = await this.dispatch(operation, principal, raw, end.signal);
    const close = this.streams.open(principal);
    // A generator that is never started runs no `finally`.
    if (end.signal.aborted) close();
    end.signal.addEventListener('abort', close);
    const recheck = async (): Promise<void> => {
      const now = await this.authenticate(presented, false).catch(() => undefined);
      if (!now || rightsOf(now) !== rightsOf(principal)) end.abort();
    };
    return (async function* guarded() {
      const timer = setInterval(() => void recheck(), RECHECK_MS);
      try {
        yield* output as AsyncIterable<unknown>;
      } catch (error) {
        throw failureIn(visitOf(principal), error);
      } finally {
        clearInterval(timer);
        close();
      }
    })();
  }

  /** What a client is told of an error. Anything unforeseen goes to the log instead. */
  problemOf(error: unknown, visit = visitOf(error) ?? { request: randomUUID() }): Problem {
    if (error instanceof RunledgerError) return error.toProblem();
    this.failures.inc();
    this.log.error('A request failed', error, logFieldsOf(visit));
    const detail = `Something went wrong; the server's log has the cause, under the request ${visit.request}`;
    return new RunledgerError('internal', detail).toProblem();
  }
}
