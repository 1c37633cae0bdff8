import { withHandlers } from '#platform';

export const HOST_PROVIDERS = withHandlers();
