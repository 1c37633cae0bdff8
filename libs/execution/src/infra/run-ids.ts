// A run's id is a version 7 UUID. It begins with the time of the start, so the primary key orders and bounds lists.
import { v7 } from 'uuid';

export const newRunId = (now: number): string => v7({ msecs: now });

export const streamOf = (id: string): string => `run/${id}`;

export function startTimeOf(id: string): string {
  return new Date(Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16)).toISOString();
}

/** Lower than the id of any run started at or after this time, and higher than all before. */
export function idBoundAt(ms: number): string {
  return Math.max(0, ms).toString(16).padStart(12, '0').padEnd(32, '0');
}
