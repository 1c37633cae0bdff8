import { Module } from '@nestjs/common';
import { withHandlers } from '#platform';
import { AgentHandlers } from './handlers/agents.js';
import { CopyHandlers } from './handlers/copy.js';
import { HubDefinitions } from './handlers/hub-definitions.js';
import { AgentsRebuild } from './handlers/rebuild.js';
import { UsageHandlers } from './handlers/usage.js';
import { Agents } from './infra/entities.js';

@Module({ providers: withHandlers(AgentHandlers, CopyHandlers, UsageHandlers, HubDefinitions, AgentsRebuild) })
export class AgentsModule {
  static readonly entities = [Agents];
}
