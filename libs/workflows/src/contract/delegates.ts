import { z } from 'zod';

/** The params of each delegate that a Service node can name. The execution context has the code. */
export const DELEGATE_PARAMS = {
  'javaDelegate#pickJson': z.object({
    path: z.string().describe("Such as items[0].title, in the JSON of the node's first input variable"),
    default: z.string().optional().describe('The result when nothing is at the path; without it the node fails'),
  }),
  'javaDelegate#fillTemplate': z.object({ template: z.string().describe("Text with the node's {{variables}}") }),
} as const;

export type DelegateKey = keyof typeof DELEGATE_PARAMS;
