// What a run adds up: tokens, sources and models.
import type { Source, Usage } from '../contract/index.js';
import type { Borrowed } from './origins/events.js';
import type { RunState } from './state.js';

export const NO_USAGE: Usage = { inputTokens: null, outputTokens: null };

export function plus(usage: Usage, more: Partial<Usage>): Usage {
  const sum = (a: number | null, b: number | null = null): number | null => (b === null ? a : (a ?? 0) + b);
  return {
    inputTokens: sum(usage.inputTokens, more.inputTokens),
    outputTokens: sum(usage.outputTokens, more.outputTokens),
  };
}

/** What a fork or a retry takes from its origin was paid for there. */
export const spent = (facts: Partial<Usage> & Borrowed): Partial<Usage> =>
  facts.copied || facts.reused !== undefined ? NO_USAGE : facts;

export function withTokens(state: RunState, facts: Partial<Usage> & Borrowed): Partial<RunState> {
  const tokens = spent(facts);
  return { ownUsage: plus(state.ownUsage, tokens), usage: plus(state.usage, tokens) };
}

/** Each version of a document once, with its best score. */
export function bestSources(found: readonly Source[]): Source[] {
  const best = new Map<string, Source>();
  for (const { document, version, title, url, score, page, section, site } of found) {
    const key = `${site ?? ''} ${version} ${document}`;
    if (score > (best.get(key)?.score ?? -Infinity))
      best.set(key, { document, version, title, url, score, page, section, site });
  }
  return [...best.values()];
}

export const withSources = (state: RunState, found: readonly Source[]): Partial<RunState> => ({
  sources: bestSources([...state.sources, ...found]),
});

export const withModels = (state: RunState, used: string[]): Partial<RunState> => ({
  models: [...new Set([...state.models, ...used])],
});

export const withRecalled = ({ recalled = [] }: RunState, runs: string[] = []): Partial<RunState> =>
  runs.length > 0 ? { recalled: [...new Set([...recalled, ...runs])] } : {};
