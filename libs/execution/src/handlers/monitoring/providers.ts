import { withHandlers } from '#platform';

export const MONITORING_PROVIDERS = withHandlers();
