import { withHandlers } from '#platform';

export const TRIGGER_PROVIDERS = withHandlers();
