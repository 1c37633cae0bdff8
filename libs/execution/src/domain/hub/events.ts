// The events of an Agent node whose agent runs on a hub. These shapes are stored for ever.
import type { Json } from '#kernel';
import type { RunError, Source, Usage } from '../../contract/index.js';

type OfStep<Type, Rest> = { type: Type; actor?: undefined; node: string; step: number } & Rest;

/** What is sent are the variables as they are at this event. It also starts the node's time-out. */
export type HubRequested = OfStep<'HubRequested', { facts?: undefined; data: { agent: string; timeout: number } }>;

export type HubStatus = 'running' | 'waiting' | 'unreachable';

/** Recorded when the status changes, however often the hub is asked. */
export type HubReported = OfStep<
  'HubReported',
  { facts: { status: HubStatus; instance?: string }; data?: { message: string } }
>;

export type HubAnswered = OfStep<
  'HubAnswered',
  {
    facts: Usage & { instance: string; status: 'completed' | 'failed' | 'cancelled' };
    data: { output: Json; outputVariable: string; sources: Source[]; models: string[]; error?: RunError };
  }
>;

/** The call itself failed, in a way that another attempt would not mend. */
export type HubFailed = OfStep<'HubFailed', { facts?: undefined; data: { code: string; message: string } }>;

export type HubInput = HubReported | HubAnswered | HubFailed;
