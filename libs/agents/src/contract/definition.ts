import { defineQuestion, type Stamped } from '#kernel';

export interface AgentDefinition {
  code: string;
  version: number;
  inputVariables: string[];
  outputVariable: string;
  dataSources: string[];
  /** Null is every user; an empty list is nobody. */
  roles: string[] | null;
  active: boolean;
}

/** The agent as it is now; undefined when it is unknown or deleted. */
export const currentAgent = defineQuestion<Stamped & { code: string }, AgentDefinition | undefined>('currentAgent');
