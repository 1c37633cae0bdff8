import { withHandlers } from '#platform';

export const ERASURE_PROVIDERS = withHandlers();
