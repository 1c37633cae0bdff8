import { LIMITS, type Facts } from '#kernel';

export interface Spending {
  model: string;
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

/** A model's name as a header and a table's key can hold it. */
export const modelFact = (name: string): string =>
  name
    .slice(0, LIMITS.nameLength)
    .toWellFormed()
    .replace(/\p{Cc}/gu, '');

/** The call that an event with these facts paid for, if any. Headers alone tell, so erasure changes no bill. */
export function spendingOf(facts: object | undefined): Spending | undefined {
  if (!facts || !('model' in facts)) return undefined;
  const { model, calls = 1, inputTokens, outputTokens, reused, copied } = facts as Facts;
  if (typeof model !== 'string' || copied || reused !== undefined) return undefined;
  return {
    model,
    calls: Number(calls),
    inputTokens: Number(inputTokens ?? 0),
    outputTokens: Number(outputTokens ?? 0),
  };
}

export const sumOf = (one: Spending, other: Spending | undefined): Spending => ({
  model: one.model,
  calls: one.calls + (other?.calls ?? 0),
  inputTokens: one.inputTokens + (other?.inputTokens ?? 0),
  outputTokens: one.outputTokens + (other?.outputTokens ?? 0),
});

export const dayOf = (ms: number): string => new Date(ms).toISOString().slice(0, 10);

/** The period that holds this moment, in UTC. */
export function periodAt(now: number, period: 'day' | 'month'): { firstDay: string; end: number } {
  const at = new Date(now);
  const [year, month, day] = [at.getUTCFullYear(), at.getUTCMonth(), at.getUTCDate()];
  return period === 'day'
    ? { firstDay: dayOf(now), end: Date.UTC(year, month, day + 1) }
    : { firstDay: dayOf(Date.UTC(year, month)), end: Date.UTC(year, month + 1) };
}
