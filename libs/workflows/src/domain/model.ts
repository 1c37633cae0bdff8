import type { NodeType } from '../contract/index.js';

export interface ModelNode {
  id: string;
  label?: string;
  description?: string;
  /** Undefined when the reader has refused the type. The node stays, so that its transitions still count. */
  type: NodeType | undefined;
  /** The settings under their native names, as they were written. */
  fields: ReadonlyMap<string, unknown>;
}

export interface ModelTransition {
  from: string;
  to: string;
  name: string;
  label?: string;
  /** Where it stands in the definition, such as `transitions[2]`. */
  path: string;
  /** Whether the file marks it. Which one counts is decided in the graph. */
  default: boolean;
  /** It attaches its target to its source, and is no part of the flow. */
  kind?: 'tool' | 'subagent';
}

/** What the reader of every format makes, and all that validation and planning see. It need not be valid. */
export interface WorkflowModel {
  nodes: ModelNode[];
  transitions: ModelTransition[];
  roles: string[] | null;
}
