import { AgentsModule } from '#module/agents';
import { ExecutionModule } from '#module/execution';
import { IdentityModule } from '#module/identity';
import { RetrievalModule } from '#module/retrieval';
import { WorkflowsModule } from '#module/workflows';

export const CONTEXTS = [IdentityModule, AgentsModule, WorkflowsModule, RetrievalModule, ExecutionModule];
