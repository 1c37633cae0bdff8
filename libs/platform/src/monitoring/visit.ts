// What is known of a request. It rides on the request's headers and on its caller, since carrying it
// along every promise would slow each run down.
import type { Span } from '@opentelemetry/api';
import { messageOf, RunledgerError } from '#kernel';

export interface Visit {
  /** The id that the reply carries. */
  request: string;
  tenant?: string;
  run?: string;
  operation?: string;
  span?: Span;
  routed?: { routeOptions: { url?: string } };
}

const VISIT = Symbol('visit');
type Carrier = Partial<Record<typeof VISIT, Visit>>;

export const visitOf = (carrier: unknown): Visit | undefined => (carrier as Carrier | undefined | null)?.[VISIT];

export function withVisit<T extends object>(carrier: T, visit: Visit | undefined): T {
  if (visit) (carrier as Carrier)[VISIT] = visit;
  return carrier;
}

/** Gives an unforeseen error the request that it failed. It is a copy, as requests that share a read share its error. */
export function failureIn(visit: Visit | undefined, error: unknown): unknown {
  if (!visit || error instanceof RunledgerError) return error;
  const copy = new Error(messageOf(error));
  if (error instanceof Error) Object.assign(copy, error, { name: error.name, stack: error.stack });
  return withVisit(copy, visit);
}

export function logFieldsOf({ request, tenant, run, operation, span }: Visit): Record<string, unknown> {
  return { request, tenant, run, operation, ...(span && { trace: span.spanContext().traceId }) };
}
