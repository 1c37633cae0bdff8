import { z } from 'zod';
import { Code, LIMITS } from '#kernel';
import { OUTPUT_VARIABLE } from '../variables.js';
import { defineDelegate } from './delegate.js';

const MOST_ENTRIES = 50;

export const generateContent = defineDelegate({
  key: 'javaDelegate#generateContent',
  description: 'Runs L_GENERATE_CONTENT as a child run, and gives the entries that it drafts, as a JSON array',
  inputs: [
    { name: 'brief', required: true, description: 'What to write' },
    { name: 'count', required: false, description: `How many entries, from 1 to ${MOST_ENTRIES}. By default 1` },
    { name: 'objectFields', required: false, description: 'The fields of an entry. By default title and content' },
    { name: 'spaceId', required: false, description: 'The space that the entries are meant for' },
  ],
  outputs: [
    { name: 'generatedContent', description: "The agent's answer" },
    { name: OUTPUT_VARIABLE, description: 'The same' },
  ],
  params: z.object({
    agent: Code.default('L_GENERATE_CONTENT').describe('The agent to run, such as a changed copy of the built-in one'),
    timeout: z.int().min(1).max(LIMITS.longestWaitMs).default(120_000).describe('Milliseconds to wait for the agent'),
  }),
  run({ read }, { agent, timeout }) {
    const count = Number(read('count').trim() || 1);
    if (!Number.isInteger(count) || count < 1 || count > MOST_ENTRIES)
      throw new Error(`The variable "count" must be a whole number from 1 to ${MOST_ENTRIES}`);
    const input = {
      brief: read('brief'),
      count: String(count),
      objectDefinitionName: 'CMSBasicWebContent',
      objectFields: read('objectFields').trim() || 'title, content',
      spaceId: read('spaceId'),
    };
    return { call: { agent, input, timeout } };
  },
});
