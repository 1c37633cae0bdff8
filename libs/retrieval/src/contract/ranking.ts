import { z } from 'zod';
import { defineOperation } from '#kernel';

export const SearchMode = z.enum(['lexical', 'hybrid']);
export type SearchMode = z.infer<typeof SearchMode>;

export const SearchWarning = z.object({ code: z.string(), message: z.string() }).meta({ id: 'SearchWarning' });
export type SearchWarning = z.infer<typeof SearchWarning>;

export const ScoreExplanation = z
  .object({
    words: z.number().describe('What the terms add up to'),
    terms: z.array(z.object({ term: z.string(), inText: z.int(), inTitle: z.int(), score: z.number() })),
    meaning: z.number().describe('What the similarity adds'),
    similarity: z.number().nullable().describe('The cosine of query and passage; null where one is not embedded'),
    boosts: z
      .array(z.object({ clause: z.string(), field: z.string(), weight: z.number() }))
      .describe('Those of the blueprint that apply. Each multiplies the sum of words and meaning'),
  })
  .meta({ id: 'ScoreExplanation' });
export type ScoreExplanation = z.infer<typeof ScoreExplanation>;

const Removed = z.object({
  document: z.string(),
  title: z.string(),
  score: z.number(),
  by: z.enum(['blueprint', 'cut-off']),
  filters: z.array(z.object({ clause: z.string(), field: z.string() })).describe('Those that it does not pass'),
});

export const SearchExplanation = z
  .object({
    terms: z.array(z.string()).describe('What the query became, after folding, stemming and stop words'),
    removed: z.array(Removed).describe('The best matches, of those that the caller may read, that were removed'),
  })
  .meta({ id: 'SearchExplanation' });
export type SearchExplanation = z.infer<typeof SearchExplanation>;

export const searchStatus = defineOperation({
  name: 'searchStatus',
  kind: 'query',
  summary: 'See how far the documents are embedded',
  permission: 'search-settings:read',
  http: { method: 'GET', path: '/v1/search/status' },
  input: z.strictObject({}),
  output: z.object({
    mode: SearchMode,
    embeddingModel: z.string().nullable(),
    documents: z.int(),
    awaitingEmbedding: z.int().describe('Documents that are found by their words alone for now'),
    error: z.string().nullable().describe('Why some of them could not be embedded so far'),
  }),
});
