import type { AuditEntry } from '#contract/execution';
import { isObject, ownField, type Json } from '#kernel';
import { path } from '../../ui/paths';
import { inWords } from '../../ui/words';

/** What each type of event says that somebody did. A `*` marks where the thing's code goes. */
export const DEEDS: Readonly<Record<string, string>> = {
  AdminRecovered: 'Issued an admin key to *',
  AgentDefined: 'Saved the agent *',
  AgentDeleted: 'Deleted the agent *',
  AllowedHostsSet: 'Set the allowed hosts',
  BacktestCalledModels: 'Called models in a backtest of *',
  BlueprintDefined: 'Saved the blueprint *',
  BlueprintDeleted: 'Deleted the blueprint *',
  CancelRequested: 'Asked to cancel the run *',
  ChatCreated: 'Began the chat *',
  ChatDeleted: 'Deleted the chat *',
  CheckpointSigned: 'Signed a checkpoint',
  CrawlCancelled: 'Cancelled the crawl of *',
  CrawlCompleted: 'Finished the crawl of *',
  CrawlFailed: 'Could not crawl *',
  CrawlRequested: 'Asked for a crawl of *',
  DataSourceDefined: 'Saved the data source *',
  DataSourceDeleted: 'Deleted the data source *',
  DocumentDeleted: 'Deleted the document *',
  DocumentStored: 'Saved the document *',
  ErasureEnded: 'Finished the erasure *',
  ErasureOrdered: 'Ordered the erasure *',
  HoldPlaced: 'Placed the legal hold *',
  HoldReleased: 'Released the legal hold *',
  HubConnected: 'Connected a hub',
  HubDisconnected: 'Disconnected the hub',
  IssuerDeleted: 'Deleted the issuer *',
  IssuerRegistered: 'Saved the issuer *',
  KeyIssued: 'Made a key for *',
  KeyRevoked: 'Revoked a key of *',
  LabelsChosen: 'Chose runs by label for *',
  ModelCallAbandoned: 'Gave up a model call of *',
  ModelProviderDeleted: 'Deleted the model provider *',
  ModelProviderStored: 'Saved the model provider *',
  OriginsSet: 'Set the allowed origins',
  PricesSet: 'Set the prices of models',
  QuotasSet: 'Set the quotas',
  RedeliveryRequested: 'Asked to send again to the webhook *',
  RetentionSet: 'Set how long runs are kept',
  RunCancelled: 'Cancelled the run *',
  RunErased: 'Erased the run *',
  RunRetried: 'Retried as the run *',
  RunStarted: 'Started the run *',
  RunsRead: "Read another person's run *",
  SecretDeleted: 'Deleted the secret *',
  SecretLost: 'Gave up a value whose key was lost',
  SecretStored: 'Saved the secret *',
  SignedIn: 'Signed in',
  SignedOut: 'Signed out',
  SignInDefined: 'Set up single sign-on',
  SignInDeleted: 'Removed single sign-on',
  SigningKeyCreated: 'Made a key for signing checkpoints',
  SigningSecretRotated: 'Replaced the signing secret of *',
  SiteConnected: 'Connected a Liferay site',
  SiteDisconnected: 'Disconnected the Liferay site',
  TaskClaimed: 'Claimed a task of the run *',
  TaskCommented: 'Commented on a task of the run *',
  TaskCompleted: 'Completed a task of the run *',
  TaskReassigned: 'Reassigned a task of the run *',
  TaskReleased: 'Released a task of the run *',
  TenantCreated: 'Created the tenant',
  TenantExported: 'Exported the tenant',
  TenantImported: 'Imported the tenant',
  TenantResumed: 'Resumed the tenant',
  TenantSuspended: 'Suspended the tenant',
  TriggerDefined: 'Saved the trigger *',
  TriggerDeleted: 'Deleted the trigger *',
  TriggerStopped: 'Stopped the trigger *',
  UserDefined: 'Saved the user *',
  UserDeleted: 'Deleted the user *',
  UserDisabled: 'Disabled the user *',
  UserEnabled: 'Enabled the user *',
  WebhookDefined: 'Saved the webhook *',
  WebhookDeleted: 'Deleted the webhook *',
  WorkflowDeleted: 'Deleted the workflow *',
  WorkflowDraftDiscarded: 'Discarded the draft of *',
  WorkflowDraftSaved: 'Saved a draft of *',
  WorkflowPublished: 'Published the workflow *',
};

/** The words, and the code that follows them, if any. */
export function deedOf({ type, code, details }: AuditEntry): { words: string; code: string | null } {
  if (type === 'RunsRead' && code === null && Array.isArray(details.runs))
    return { words: `Read ${details.runs.length} runs of other people`, code };
  const deed = ownField(DEEDS, type) ?? `${inWords(type)} *`;
  return { words: deed.replace(' *', ''), code: deed.endsWith('*') ? code : null };
}

const PAGES: Readonly<Record<string, (code: string) => string>> = {
  run: (code) => path`/runs/${code}`,
  agent: (code) => path`/agents/${code}`,
  workflow: (code) => path`/workflows/${code}`,
  document: (code) => path`/content/documents/${code}`,
  user: (code) => path`/admin/settings/users/${code}`,
};

export const pageOf = ({ type, kind, code }: AuditEntry): string | undefined =>
  code === null || type.endsWith('Deleted') ? undefined : ownField(PAGES, kind)?.(code);

export function inLine(value: Json): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value)) return value.map(inLine).join(', ') || 'none';
  if (!isObject(value)) return String(value ?? 'none');
  const fields = Object.entries(value).map(([name, inner]) => `${name}: ${inLine(inner)}`);
  return `(${fields.join('; ')})`;
}

export const isId = (text: string): boolean => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);

/** For a line of the list: without ids, digests, and what the deed has said. */
export function gistOf({ details, code }: AuditEntry): string {
  return Object.entries(details)
    .map(([name, value]) => [inWords(name), inLine(value)] as const)
    .filter(([, text]) => text !== code && text !== 'none' && !/^[\da-f-]{36,}(,|$)/.test(text))
    .map(([name, text]) => `${name}: ${text}`)
    .join(' · ');
}
