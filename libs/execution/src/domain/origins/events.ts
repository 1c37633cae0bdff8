// What forks and retries add to a run's events. These shapes are stored for ever.
import type { JsonObject } from '#kernel';
import type { Ref } from '../text.js';

/** Values that hold from the `visit`th start of a node on. */
export interface Change {
  node: string;
  visit: number;
  variables: JsonObject;
}

/** A change whose node has not been reached. */
export interface PendingChange {
  index: number;
  node: string;
  startsLeft: number;
  /** Not those that a person has set since: their word stands. */
  names: readonly string[];
}

export interface ForkTerms {
  /** The origin's head when the fork was made. */
  upTo: number;
  /** The origin's requests whose answers may be used, by sequence number. */
  reuses: number[];
  /** With those of an origin that is a fork too, which come first. */
  changes?: Change[];
  /** The inputs that differ from the start on, here or in an origin that is a fork too. */
  changedInputs?: string[];
  /** The nodes that may ask a person, who must see the changes. */
  gates?: string[];
}

/**
 * Among the facts of an input that comes from the run's origin, and cost this run no tokens. In a fork, `reused` is the
 * origin's request that it answered, or 0 for a failed attempt that another follows. In a retry it is `copied`.
 */
export type Borrowed = Partial<Record<'reused', number> & Record<'copied', true>>;

export interface VariablesChanged {
  type: 'VariablesChanged';
  actor?: undefined;
  /** The node that is about to start. */
  node: string;
  step?: undefined;
  facts?: undefined;
  data: { variables: { name: string; from: Ref }[] };
}

/** All before it is a copy of the failed run. */
export interface RunRetried {
  type: 'RunRetried';
  /** Who asked. A child run that goes on with its parent has none. */
  actor?: string;
  node?: undefined;
  step?: undefined;
  facts: { failedStep?: number };
  data?: undefined;
}
