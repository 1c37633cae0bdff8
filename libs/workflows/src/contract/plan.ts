import type { NodeType, SettingsOf } from './nodes.js';

export type PlanNode<T extends NodeType = NodeType> = {
  [Type in T]: {
    id: string;
    type: Type;
    label?: string;
    /** Whether it runs on each arrival, or once after all its predecessors. */
    starts: 'on-arrival' | 'after-all';
    settings: SettingsOf<Type>;
  };
}[T];

export interface PlanTransition {
  from: string;
  to: string;
  name: string;
  label?: string;
  /** At most one of a node's transitions is its default. */
  default: boolean;
}

/** What the engine runs: a valid workflow with every default filled in. Stored plans must read the same for ever. */
export interface Plan {
  nodes: PlanNode[];
  transitions: PlanTransition[];
}
