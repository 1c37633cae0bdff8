import { LIMITS } from '#kernel';
import { callerOf, dataSourcesOf } from '../agents/settings.js';
import { argumentOf, badParam, codesOf, countOf, textArgument } from '../params.js';
import { resolve, resultOf } from '../state.js';
import { join } from '../text.js';
import { listOf, literal, objectOf, partsOf, referenced, type Made } from '../values.js';
import { quoted } from './consultation.js';
import { giving, type Executor, type StepContext } from './executor.js';

/** Its own data sources; as a tool with none, its agent's; else the library. */
function placeOf(context: StepContext<'search'>): string[] {
  const agent = callerOf(context);
  return (
    codesOf(argumentOf(context.step, 'dataset_ids', 'dataset_id'), 'dataset_ids') ?? (agent ? dataSourcesOf(agent) : [])
  );
}

export const search: Executor<'search'> = (context) => {
  const { state, step } = context;
  const query = argumentOf(step, 'query');
  if (!query) throw badParam('query', 'given');
  const found = resultOf(step, 'SearchCompleted');
  if (!found) {
    const dataSources = placeOf(context);
    const blueprint = textArgument(step, 'blueprint');
    if (blueprint && dataSources.length > 0) throw badParam('blueprint', 'left out when data sources are searched');
    const limit = countOf(argumentOf(step, 'limit', 'k'), 'limit', 1, LIMITS.searchResults);
    return {
      request: {
        type: 'SearchRequested',
        data: { query: partsOf(query), library: dataSources.length > 0 ? null : { blueprint }, dataSources, limit },
      },
    };
  }

  const { passages } = found.data;
  if (step.parent !== undefined) {
    const { parts } = quoted(found);
    const text: Made = { value: join(parts, (ref) => resolve(state, step, ref)), stored: { text: parts } };
    return giving(context, passages.length > 0 ? text : literal('Nothing was found.'));
  }
  const documents = passages.map(({ text, score, ...metadata }, index) =>
    objectOf([
      ['page_content', referenced({ value: text, ref: { seq: found.seq, path: ['passages', index, 'text'] } })],
      ['metadata', literal(metadata)],
      ['score', literal(score)],
    ]),
  );
  return giving(
    context,
    objectOf([
      ['documents', listOf(documents)],
      ['count', literal(passages.length)],
      ['query', referenced(query)],
    ]),
  );
};
