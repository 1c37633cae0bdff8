import type { z } from 'zod';

/** What a delegate can see. Values are text as it stands, not escaped. */
export interface DelegateScope {
  /** The node's input variables. */
  declared: readonly { name: string; text: string }[];
  /** A variable of the run, declared or not. Empty when it has no value. */
  read: (name: string) => string;
  /** Substitutes the node's input variables, as any node does. */
  fill: (template: string) => string;
}

/** An agent to run as a child, whose answer is then the result. */
export interface AgentCall {
  agent: string;
  input: Record<string, string>;
  timeout: number;
}

export type DelegateResult = ({ value: string } | { call: AgentCall }) & { transition?: string };

/** All there is to know of a Service node's delegate. Validation, the API's list and the engine read this one object. */
export interface Delegate<Params extends z.ZodObject = z.ZodObject> {
  key: `javaDelegate#${string}`;
  description: string;
  /** A null name stands for what the node declares. Without a required input the node fails. */
  inputs: { name: string | null; required: boolean; description: string }[];
  /** The variables that get the result, beside the node's first output variable. */
  outputs: { name: string; description: string }[];
  params: Params;
  /** The params that hold `{{variables}}`. */
  templates?: string[];
  /** Pure. An error fails the node with its message. */
  run(scope: DelegateScope, params: z.output<Params>): DelegateResult;
}

export const defineDelegate = <Params extends z.ZodObject>(delegate: Delegate<Params>): Delegate => delegate;
