import type { ModelNode, ModelTransition, WorkflowModel } from './model.js';

function groupBy(transitions: ModelTransition[], end: 'from' | 'to'): Map<string, ModelTransition[]> {
  const groups = new Map<string, ModelTransition[]>();
  for (const transition of transitions) {
    const group = groups.get(transition[end]);
    if (group) group.push(transition);
    else groups.set(transition[end], [transition]);
  }
  return groups;
}

/** A model, indexed. A transition with one loose end still counts at the other, so that one slip is one error. */
export class Graph {
  /** The first node of each id. */
  readonly nodes = new Map<string, ModelNode>();
  private readonly exits: Map<string, ModelTransition[]>;
  private readonly entries: Map<string, ModelTransition[]>;
  private readonly defaults = new Map<string, ModelTransition | undefined>();

  constructor(readonly model: WorkflowModel) {
    for (const node of model.nodes) if (!this.nodes.has(node.id)) this.nodes.set(node.id, node);
    this.exits = groupBy(model.transitions, 'from');
    this.entries = groupBy(model.transitions, 'to');
    for (const [id, exits] of this.exits) {
      this.defaults.set(id, exits.length === 1 ? exits[0] : exits.find((exit) => exit.default));
    }
  }

  exitsOf(id: string): readonly ModelTransition[] {
    return this.exits.get(id) ?? [];
  }

  entriesOf(id: string): readonly ModelTransition[] {
    return this.entries.get(id) ?? [];
  }

  /** A node's only exit, else the first that is marked. */
  defaultOf(id: string): ModelTransition | undefined {
    return this.defaults.get(id);
  }

  /** The ids that can run after one of these. */
  after(ids: readonly string[]): Set<string> {
    const found = new Set(ids.flatMap((id) => this.exitsOf(id).map((exit) => exit.to)));
    // A Set's iterator also visits what is added on the way.
    for (const id of found) for (const exit of this.exitsOf(id)) found.add(exit.to);
    return found;
  }

  /** The ids that can run before this one, nearest first, worked out only as far as they are read. */
  *before(id: string): Generator<string> {
    const found = new Set(this.entriesOf(id).map((entry) => entry.from));
    for (const earlier of found) {
      yield earlier;
      for (const entry of this.entriesOf(earlier)) found.add(entry.from);
    }
  }
}
