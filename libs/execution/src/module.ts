import { Module } from '@nestjs/common';
import { withHandlers } from '#platform';
import { Chats } from './handlers/chats/chats.js';
import { Courier } from './handlers/hub/courier.js';
import { Errands } from './handlers/hub/errands.js';
import { InstanceEvents } from './handlers/hub/instance-events.js';
import { Instances } from './handlers/hub/instances.js';
import { McpRoute } from './handlers/mcp/mcp-route.js';
import { Images } from './handlers/models/images.js';
import { ProviderTest } from './handlers/models/provider-test.js';
import { Completions } from './handlers/openai/completions.js';
import { OpenAiRoutes } from './handlers/openai/routes.js';
import { Backtests } from './handlers/origins/backtests.js';
import { Forks } from './handlers/origins/forks.js';
import { Inbox } from './handlers/people/inbox.js';
import { Mailer } from './handlers/people/mailer.js';
import { TaskCommands } from './handlers/people/task-commands.js';
import { TaskReader } from './handlers/people/task-reader.js';
import { TaskSignals } from './handlers/people/task-signals.js';
import { QuotaHandlers } from './handlers/quotas/quotas.js';
import { UsageRebuild } from './handlers/quotas/usage-rebuild.js';
import { UsageHandlers } from './handlers/quotas/usage.js';
import { ExecutionRebuild } from './handlers/rebuild/rebuild.js';
import { RunCommands } from './handlers/runs/run-commands.js';
import { RunEvents } from './handlers/runs/run-events.js';
import { RunGraphs } from './handlers/runs/run-graphs.js';
import { RunQueries } from './handlers/runs/run-queries.js';
import { RunReader } from './handlers/runs/run-reader.js';
import { RunReplay } from './handlers/runs/run-replay.js';
import { RunRequests } from './handlers/runs/run-requests.js';
import { TestRuns } from './handlers/runs/test-runs.js';
import { PROOF_PROVIDERS } from './handlers/proof/providers.js';
import { ERASURE_PROVIDERS } from './handlers/erasure/providers.js';
import { AUDIT_PROVIDERS } from './handlers/audit/providers.js';
import { RunSelector } from './handlers/runs/run-selector.js';
import { TRIGGER_PROVIDERS } from './handlers/triggers/providers.js';
import { MONITORING_PROVIDERS } from './handlers/monitoring/providers.js';
import { RunLoader } from './handlers/worker/run-loader.js';
import { Worker } from './handlers/worker/worker.js';
import { Appender } from './infra/appender.js';
import { ChatHistory } from './infra/chats/chat-history.js';
import { TurnTexts } from './infra/chats/turn-texts.js';
import { Deltas } from './infra/deltas.js';
import { HttpCaller } from './infra/effects/http-caller.js';
import { Performer } from './infra/effects/performer.js';
import { HubClient } from './infra/hub/hub-client.js';
import { SinkKeys } from './infra/hub/sink-keys.js';
import { McpCaller } from './infra/mcp/mcp-caller.js';
import { ImageStore } from './infra/models/image-store.js';
import { ModelServers } from './infra/models/model-servers.js';
import { Models } from './infra/models/models.js';
import { Painter } from './infra/models/painter.js';
import { Origins } from './infra/origins/origins.js';
import { Retries } from './infra/origins/retries.js';
import { Reuse } from './infra/origins/reuse.js';
import { Plans } from './infra/plans.js';
import { QuotaGuard } from './infra/quotas/quota-guard.js';
import { RunStarter } from './infra/run-starter.js';
import { RunWatch } from './infra/run-watch.js';
import { SiteTokens } from './infra/site-tokens.js';

@Module({
  providers: [
    Appender,
    ChatHistory,
    TurnTexts,
    Deltas,
    Completions,
    OpenAiRoutes,
    Courier,
    Errands,
    HttpCaller,
    HubClient,
    ImageStore,
    Mailer,
    McpCaller,
    McpRoute,
    Models,
    ModelServers,
    Origins,
    Retries,
    Reuse,
    Painter,
    Performer,
    RunLoader,
    RunReader,
    RunSelector,
    RunStarter,
    RunWatch,
    SinkKeys,
    SiteTokens,
    TaskReader,
    TaskSignals,
    Worker,
    ...PROOF_PROVIDERS,
    ...ERASURE_PROVIDERS,
    ...AUDIT_PROVIDERS,
    QuotaGuard,
    ...TRIGGER_PROVIDERS,
    ...MONITORING_PROVIDERS,
    ...withHandlers(QuotaHandlers, UsageHandlers, UsageRebuild),
    ...withHandlers(Forks, Backtests),
    ...withHandlers(Images, ProviderTest),
    ...withHandlers(Instances, InstanceEvents),
    ...withHandlers(
      Chats,
      Plans,
      RunCommands,
      RunEvents,
      RunGraphs,
      RunQueries,
      RunReplay,
      RunRequests,
      TestRuns,
      Inbox,
      TaskCommands,
      ExecutionRebuild,
    ),
  ],
})
export class ExecutionModule {
  /** Its tables are written by functions and read with plain SQL. */
  static readonly entities = [];
}
