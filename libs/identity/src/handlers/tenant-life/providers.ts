import { withHandlers } from '#platform';
import { TenantDeletion } from './deletion.js';
import { AdminRecovery } from './recovery.js';

export const TENANT_LIFE_PROVIDERS = withHandlers(AdminRecovery, TenantDeletion);
