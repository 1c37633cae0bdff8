import { AgentsModule } from '#module/agents';
import { ExecutionModule } from '#module/execution';
import { IdentityModule } from '#module/identity';
import { WorkflowsModule } from '#module/workflows';

export const CONTEXTS = [IdentityModule, AgentsModule, WorkflowsModule, ExecutionModule];
