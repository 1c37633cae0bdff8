import { defineQuestion, type Facts } from '#kernel';

export interface RunEnding {
  stream: string;
  /** Those of the run's last event. Empty when it is unknown, unfinished or tampered with. */
  facts: Facts;
  /** The agent of a run that was tampered with. */
  doubtfulAgent?: string;
}

/** How each of these runs ended, by its checked events. */
export const runEndings = defineQuestion<{ tenant: string; streams: string[] }, RunEnding[]>('runEndings');
