import type { RunEventView, Usage } from '#contract/execution';
import { isObject, type Json, type JsonObject } from '#kernel';

export const asObject = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const asObjects = (value: Json | undefined): JsonObject[] => (Array.isArray(value) ? value.map(asObject) : []);

export const between = (from: string, to: string): number => Math.max(Date.parse(to) - Date.parse(from), 0);

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours === 0) return `${minutes} min ${seconds % 60} s`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** Undefined where no server reported a count. */
export function tokens({ inputTokens, outputTokens }: Usage): string | undefined {
  if (inputTokens === null && outputTokens === null) return undefined;
  return `${inputTokens?.toLocaleString() ?? '?'} in, ${outputTokens?.toLocaleString() ?? '?'} out`;
}

/** What a fork or a retry took from its origin, and did not ask for again. */
export const isFromOrigin = ({ data }: RunEventView): boolean => data.reused !== undefined || data.copied === true;
