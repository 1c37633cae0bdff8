import { withHandlers } from '#platform';
import { AllowedHostHandlers } from './allowed-hosts.js';

export const HOST_PROVIDERS = withHandlers(AllowedHostHandlers);
