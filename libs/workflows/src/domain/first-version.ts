import { invalid } from '#kernel';
import { compile } from './compile.js';

const { release, errors } = compile(
  {
    nodes: [
      { id: 'start', type: 'start', label: 'Start' },
      { id: 'end', type: 'end', label: 'End' },
    ],
    transitions: [{ from: 'start', to: 'end' }],
  },
  undefined,
);
if (!release) throw invalid(errors);

/** What a new agent runs until somebody designs its workflow. */
export const FIRST_VERSION = release;
