import { withHandlers } from '#platform';
import { RunEraser } from '../../infra/erasure/run-eraser.js';
import { ErasureJobs } from './erasure-jobs.js';
import { Erasures } from './erasures.js';
import { Holds } from './holds.js';
import { NamedUsers } from './named-users.js';
import { ErasureRebuild } from './rebuild.js';
import { RetentionPolicy } from './retention.js';
import { Sweeper } from './sweeper.js';

export const ERASURE_PROVIDERS = [
  ErasureJobs,
  NamedUsers,
  RunEraser,
  Sweeper,
  ...withHandlers(Erasures, Holds, RetentionPolicy, ErasureRebuild),
];
