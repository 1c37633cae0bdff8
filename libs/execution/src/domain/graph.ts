import {
  IMAGE_TOOL,
  peopleOf,
  PLAN_TOOL,
  SITE_URL_VARIABLE,
  usersNamedIn,
  type Plan,
  type PlanNode,
  type PlanTransition,
} from '#contract/workflows';

function mayUseSite({ type, settings }: PlanNode): boolean {
  if ('url' in settings || 'expression' in settings || type === 'search' || ('rag' in settings && settings.rag))
    return true;
  return 'inputVariables' in settings && (settings.inputVariables ?? []).some(({ name }) => name === SITE_URL_VARIABLE);
}

type BuiltInTool = 'search' | typeof PLAN_TOOL | typeof IMAGE_TOOL;

/** A tool that an agent has without its being drawn. Its calls are steps too, so it needs a node's name. */
export const builtInNode = (owner: string, tool: BuiltInTool): string => `${owner}#${tool}`;

function builtInsOf({ id, type }: PlanNode): PlanNode[] {
  const tools: BuiltInTool[] =
    type === 'llm' ? [IMAGE_TOOL] : type === 'deep-agent' || type === 'subagent' ? ['search', PLAN_TOOL] : [];
  return tools.map((tool) => {
    const node = { id: builtInNode(id, tool), label: tool, starts: 'on-arrival' } as const;
    return tool === 'search'
      ? { ...node, type: tool, settings: { outputVariables: [] } }
      : { ...node, type: 'tool', settings: { tool } };
  });
}

function listed<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** A plan, indexed once so that a step costs the same however large the workflow is. */
export class Graph {
  readonly nodes: readonly PlanNode[];
  private readonly byId: Map<string, PlanNode>;
  private readonly exits = new Map<string, PlanTransition[]>();
  private readonly predecessors = new Map<string, string[]>();
  private readonly callers = new Map<string, string[]>();
  private readonly waiting = new Map<string, string[]>();
  /** Whether nodes give something besides variables. */
  readonly keepsOutputs: boolean;
  readonly entry: string | undefined;
  /** If not, a start need not ask whether a site is connected. */
  readonly mayUseSite: boolean;
  /** Nor, without an Agent node, whether a hub is. */
  readonly mayUseHub: boolean;
  /** The users that it names. Undefined if it asks and tells nobody. */
  readonly namedUsers: string[] | undefined;

  constructor({ nodes, transitions }: Plan) {
    this.nodes = nodes;
    this.byId = new Map([...nodes.flatMap(builtInsOf), ...nodes].map((node) => [node.id, node]));
    this.entry = nodes.find((node) => node.type === 'start' || node.type === 'trigger')?.id;
    this.keepsOutputs = nodes.some(
      ({ type, starts, params }) => starts === 'after-all' || type === 'trigger' || params,
    );
    this.mayUseSite = nodes.some(mayUseSite);
    this.mayUseHub = nodes.some(({ type }) => type === 'agent');
    this.namedUsers = nodes.some((node) => peopleOf(node).length > 0) ? usersNamedIn(nodes) : undefined;
    for (const node of nodes) {
      const attached = [...(node.tools ?? []), ...(node.subagents ?? []), ...builtInsOf(node).map(({ id }) => id)];
      for (const id of attached) listed(this.callers, id, node.id);
    }
    for (const transition of transitions) {
      const { from, to, ordersOnly } = transition;
      listed(this.predecessors, to, from);
      if (ordersOnly) listed(this.waiting, from, to);
      else listed(this.exits, from, transition);
    }
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  /** The agents whose tool or subagent it is. */
  callersOf(id: string): readonly string[] {
    return this.callers.get(id) ?? [];
  }

  node(id: string): PlanNode {
    const node = this.byId.get(id);
    if (!node) throw new Error(`The plan has no node "${id}"`);
    return node;
  }

  exitsOf(id: string): readonly PlanTransition[] {
    return this.exits.get(id) ?? [];
  }

  /** Once for each transition. */
  predecessorsOf(id: string): readonly string[] {
    return this.predecessors.get(id) ?? [];
  }

  /** The nodes that wait for this one, though it does not lead to them. */
  waitingFor(id: string): readonly string[] {
    return this.waiting.get(id) ?? [];
  }

  successorsOf(id: string): string[] {
    return [...this.exitsOf(id).map(({ to }) => to), ...this.waitingFor(id)];
  }
}
