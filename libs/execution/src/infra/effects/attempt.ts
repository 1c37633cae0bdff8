import type { Stamped } from '#kernel';
import type { Span } from '@opentelemetry/api';
import type { LastCheck } from '#platform';
import type { RunState } from '../../domain/state.js';
import type { RunTrace } from '../monitoring/run-trace.js';

/** The run on whose behalf an effect is performed. */
export interface Attempt extends Stamped {
  run: string;
  state: RunState;
  /** The same for every attempt at one request. */
  idempotencyKey: string;
  /** For every call that it makes, as one may lead back to a Runledger. */
  headers?: Record<string, string>;
  /** With tracing on: the run's trace, and this attempt's own span. */
  trace?: RunTrace;
  span?: Span;
  signal: AbortSignal;
  /** Asked just before the call goes out: a worker whose lease has run out may no longer own the run. */
  maySend: LastCheck;
  /** Takes a model's reply as far as it has come, for those who follow the run. */
  grown?: (text: string) => void;
}
