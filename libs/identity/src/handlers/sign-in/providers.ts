import type { Provider } from '@nestjs/common';
import { withHandlers } from '#platform';
import { OidcClient } from '../../infra/oidc-client.js';
import { BrowserHooks } from './browser-hooks.js';
import { Cookies } from './cookies.js';
import { HeldRequests } from './held-requests.js';
import { OriginHandlers } from './origins.js';
import { ProviderUsers } from './provider-users.js';
import { SessionHandlers } from './sessions.js';
import { SignInHandlers } from './sign-in.js';
import { Throttle } from './throttle.js';

export const SIGN_IN_PROVIDERS: Provider[] = [
  OidcClient,
  BrowserHooks,
  Cookies,
  HeldRequests,
  ProviderUsers,
  Throttle,
  ...withHandlers(OriginHandlers, SessionHandlers, SignInHandlers),
];
