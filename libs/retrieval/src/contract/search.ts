import { z } from 'zod';
import { onBehalfOf } from '#contract/identity';
import { Code, Codes, defineOperation, LIMITS } from '#kernel';
import { ScoreExplanation, SearchExplanation, SearchMode, SearchWarning } from './ranking.js';

/** What a node's search keeps, and any other search by default: this many results, none of which scores less. */
export const NODE_RESULTS = 5;
export const CUT_OFF = 5;

const SearchResult = z
  .object({
    document: z.string(),
    version: z.int(),
    title: z.string(),
    url: z.string().optional(),
    text: z.string(),
    score: z.number(),
    page: z.int().optional(),
    section: z.string().optional(),
    site: z.string().optional().describe('The connected site that found it; absent for a document stored here'),
    explanation: ScoreExplanation.optional(),
  })
  .meta({ id: 'Passage' });

export const search = defineOperation({
  name: 'search',
  kind: 'query',
  summary: 'Find the best passage of each matching document that the caller may read',
  permission: 'search',
  http: { method: 'POST', path: '/v1/search' },
  input: z.strictObject({
    query: z.string(),
    blueprint: Code.optional().describe('Narrows and weights whatever is searched'),
    dataSources: Codes.default([]).describe('Search these together instead of the library'),
    local: z.boolean().default(false).describe("Search the tenant's own library even though a site is connected"),
    limit: z.int().min(1).max(LIMITS.searchResults).default(NODE_RESULTS),
    minScore: z.number().min(0).default(CUT_OFF),
    mode: SearchMode.optional().describe('By default hybrid, where there is an embedding model and it answers'),
    explain: z.boolean().default(false).describe('Say how each score comes about, and what was removed'),
    onBehalfOf,
  }),
  output: z.object({
    items: z.array(SearchResult),
    mode: SearchMode.optional().describe('Absent when the connected site was searched'),
    warnings: z.array(SearchWarning).optional(),
    explanation: SearchExplanation.optional(),
  }),
});
