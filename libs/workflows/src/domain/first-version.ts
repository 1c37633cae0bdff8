import { releaseOf } from './compile.js';

/** What a new agent runs until somebody designs its workflow. */
export const FIRST_VERSION = releaseOf({
  nodes: [
    { id: 'start', type: 'start', label: 'Start' },
    { id: 'end', type: 'end', label: 'End' },
  ],
  transitions: [{ from: 'start', to: 'end' }],
});
