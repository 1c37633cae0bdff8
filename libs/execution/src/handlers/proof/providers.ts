import { withHandlers } from '#platform';

export const PROOF_PROVIDERS = withHandlers();
