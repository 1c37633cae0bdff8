import { distinct } from '#kernel';
import type { RunnableType, SettingsOf } from './nodes.js';
import type { Params } from './params.js';
import type { Deed, People } from './people.js';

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

function peopleIn(settings: PlanNode['settings']): People[] {
  const timed = 'timers' in settings ? settings.timers.flatMap(({ actions }) => actions) : [];
  const deeds: Deed[] = [...timed, ...(('actions' in settings && settings.actions) || [])];
  const named = deeds.flatMap((deed) =>
    'notify' in deed ? [deed.notify.to] : 'reassign' in deed ? [deed.reassign] : [],
  );
  return 'assignees' in settings ? [settings.assignees, ...named] : named;
}

/** Whom a node may ask or tell. */
export const peopleOf = ({ settings, approval }: PlanNode): People[] =>
  approval ? [...peopleIn(settings), ...peopleIn(approval)] : peopleIn(settings);

export const usersNamedIn = (nodes: readonly PlanNode[]): string[] =>
  distinct(nodes.flatMap(peopleOf).flatMap(({ users }) => users));
