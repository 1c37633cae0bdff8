import { z } from 'zod';
import { defineDelegate } from './delegate.js';

export const fillTemplate = defineDelegate({
  key: 'javaDelegate#fillTemplate',
  description: 'Gives a template with its variables filled in',
  inputs: [{ name: null, required: false, description: 'Each variable that the template uses' }],
  outputs: [],
  params: z.object({ template: z.string().describe("Text with the node's {{variables}}") }),
  templates: ['template'],
  run: ({ fill }, { template }) => ({ value: fill(template) }),
});
