import { withHandlers } from '#platform';

export const TENANT_LIFE_PROVIDERS = withHandlers();
