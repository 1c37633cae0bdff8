import type { RunnableType, SettingsOf } from './nodes.js';
import type { Params } from './params.js';

export type PlanNode<T extends RunnableType = RunnableType> = {
  [Type in T]: {
    id: string;
    type: Type;
    label?: string;
    /** Whether it runs on each arrival, or once after all its predecessors. */
    starts: 'on-arrival' | 'after-all';
    settings: SettingsOf<Type>;
    /** It is the way out of a group, into a flow whose nodes start on each arrival. */
    closes?: true;
    /** Of a deep agent: the node at which its group begins. */
    group?: string;
    /** As a tool, these are pinned. */
    params?: Params;
    /** The nodes that are attached to it. They have no transitions. */
    tools?: string[];
    subagents?: string[];
    /** As a tool or a subagent: what the model is told of it, and the task that comes before each call. */
    description?: string;
    approval?: SettingsOf<'task'>;
  };
}[T];

export interface PlanTransition {
  from: string;
  to: string;
  name: string;
  label?: string;
  /** At most one of a node's transitions is its default. */
  default: boolean;
  /** Nothing flows along it: its target only waits for its source. */
  ordersOnly?: true;
}

/** What the engine runs: a valid workflow with every default filled in. Stored plans must read the same for ever. */
export interface Plan {
  nodes: PlanNode[];
  transitions: PlanTransition[];
}
