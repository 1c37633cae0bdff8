import type { RunState } from '../../domain/state.js';

/** The run on whose behalf an effect is performed. */
export interface Attempt {
  tenant: string;
  run: string;
  state: RunState;
  /** The same for every attempt at one request. */
  idempotencyKey: string;
  signal: AbortSignal;
  /** To be awaited just before anything goes out. It throws if the run has passed to another worker. */
  confirmOwnership(): Promise<void>;
}
