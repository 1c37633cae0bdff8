import { PLAN_TOOL } from '#contract/workflows';
import type { Source } from '../../contract/index.js';
import type { Graph } from '../graph.js';
import type { Step, Tally } from '../state.js';
import type { Sourced } from '../text.js';
import { bestSources, NO_USAGE, plus } from '../totals.js';
import { partOf } from '../values.js';

export function tallyOf({ results }: Step): Tally {
  const sources: Source[] = [];
  const called: string[] = [];
  let [usage, modelCalls] = [NO_USAGE, 0];
  for (const result of results) {
    if (result.type === 'SearchCompleted') sources.push(...result.data.passages);
    if (result.type === 'ChildEnded' || result.type === 'HubAnswered') sources.push(...result.data.sources);
    if (result.type === 'ModelReplied') modelCalls++;
    if (
      result.type === 'ModelReplied' ||
      result.type === 'ChildEnded' ||
      result.type === 'HubAnswered' ||
      result.type === 'ImageGenerated'
    )
      usage = plus(usage, result.facts);
    if (result.type !== 'ToolAnswered' || !result.tally) continue;
    sources.push(...result.tally.sources);
    called.push(...(result.call === undefined ? [] : [result.node]), ...result.tally.called);
    usage = plus(usage, result.tally.usage);
    modelCalls += result.tally.modelCalls;
  }
  return { sources: bestSources(sources), usage, modelCalls, called };
}

/** The plan as the agent last wrote it. */
export function todosOf(graph: Graph, { results }: Step): Sourced | undefined {
  const saved = results.findLast((result) => {
    const node =
      result.type === 'ToolAnswered' && result.tally && result.data.error === undefined
        ? graph.node(result.node)
        : undefined;
    return node?.type === 'tool' && node.settings.tool === PLAN_TOOL;
  });
  return saved?.type === 'ToolAnswered' ? partOf(saved.input, 'todos') : undefined;
}
