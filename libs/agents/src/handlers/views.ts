import type { Agent, BuiltInVersion } from '../contract/index.js';
import type { AgentRow } from '../infra/entities.js';

export function storedAgent({ tenant: _own, updatedAt, ...agent }: AgentRow): Agent {
  return { ...agent, builtIn: false, updatedAt: updatedAt.toISOString() };
}

export function builtInAgent({ definition: _file, plan: _plan, revision: _engine, ...agent }: BuiltInVersion): Agent {
  return { ...agent, dataSources: [], roles: null, active: true, builtIn: true };
}
