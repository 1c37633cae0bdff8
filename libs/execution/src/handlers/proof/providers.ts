import { withHandlers } from '#platform';
import { Checkpointer } from './checkpointer.js';
import { LogQueries } from './log-queries.js';
import { RunEvidence } from './run-evidence.js';
import { RunExports } from './run-exports.js';

export const PROOF_PROVIDERS = [Checkpointer, RunEvidence, ...withHandlers(LogQueries, RunExports)];
