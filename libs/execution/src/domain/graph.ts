import {
  SITE_URL_VARIABLE,
  type Deed,
  type People,
  type Plan,
  type PlanNode,
  type PlanTransition,
} from '#contract/workflows';
import { distinct } from '#kernel';

function mayUseSite({ type, settings }: PlanNode): boolean {
  if (type === 'http-request' || type === 'condition' || ('rag' in settings && settings.rag)) return true;
  return 'inputVariables' in settings && (settings.inputVariables ?? []).some(({ name }) => name === SITE_URL_VARIABLE);
}

/** Whom a node may ask or tell. */
function peopleOf({ settings }: PlanNode): People[] {
  const timed = 'timers' in settings ? settings.timers.flatMap(({ actions }) => actions) : [];
  const deeds: Deed[] = [...timed, ...(('actions' in settings && settings.actions) || [])];
  const named = deeds.flatMap((deed) =>
    'notify' in deed ? [deed.notify.to] : 'reassign' in deed ? [deed.reassign] : [],
  );
  return 'assignees' in settings ? [settings.assignees, ...named] : named;
}

/** A plan, indexed once so that a step costs the same however large the workflow is. */
export class Graph {
  private readonly nodes: Map<string, PlanNode>;
  private readonly exits = new Map<string, PlanTransition[]>();
  readonly entry: string | undefined;
  /** If not, a start need not ask whether a site is connected. */
  readonly mayUseSite: boolean;
  /** Nor, without an Agent node, whether a hub is. */
  readonly mayUseHub: boolean;
  /** The users that it names. Undefined if it asks and tells nobody. */
  readonly namedUsers: string[] | undefined;

  constructor({ nodes, transitions }: Plan) {
    this.nodes = new Map(nodes.map((node) => [node.id, node]));
    this.entry = nodes.find((node) => node.type === 'start')?.id;
    this.mayUseSite = nodes.some(mayUseSite);
    this.mayUseHub = nodes.some(({ type }) => type === 'agent');
    const people = nodes.flatMap(peopleOf);
    this.namedUsers = people.length > 0 ? distinct(people.flatMap(({ users }) => users)) : undefined;
    for (const node of nodes) this.exits.set(node.id, []);
    for (const transition of transitions) this.exits.get(transition.from)?.push(transition);
  }

  node(id: string): PlanNode {
    const node = this.nodes.get(id);
    if (!node) throw new Error(`The plan has no node "${id}"`);
    return node;
  }

  exitsOf(id: string): readonly PlanTransition[] {
    return this.exits.get(id) ?? [];
  }
}
