import { withHandlers } from '#platform';
import { SigningSecrets } from '../../infra/triggers/signing-secrets.js';
import { HookRoute } from './hook-route.js';
import { Scheduler } from './scheduler.js';
import { TriggerRuns } from './trigger-runs.js';
import { Triggers } from './triggers.js';
import { WebhookSender } from './webhook-sender.js';
import { Webhooks } from './webhooks.js';

export const TRIGGER_PROVIDERS = withHandlers(
  HookRoute,
  Scheduler,
  SigningSecrets,
  TriggerRuns,
  Triggers,
  WebhookSender,
  Webhooks,
);
