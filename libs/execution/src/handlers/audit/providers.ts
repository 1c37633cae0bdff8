import { withHandlers } from '#platform';

export const AUDIT_PROVIDERS = withHandlers();
