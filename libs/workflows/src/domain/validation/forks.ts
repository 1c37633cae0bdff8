// The engine counts on these rules: each branch of a fork ends at that fork's join, and no path enters or leaves between.
import { nameOf, type Findings } from '../findings.js';
import type { Graph } from '../graph.js';
import type { ModelNode } from '../model.js';

const isJoin = ({ type }: ModelNode): boolean => type === 'join' || type === 'join-xor';

/** What a fork's branches reach. A nested fork stands for all up to its join. */
interface Region {
  fork: ModelNode;
  /** For each member, the members that lead to it. The fork and the join are members too. */
  entries: Map<string, string[]>;
  /** The nodes whose exits were followed. */
  sources: Set<string>;
  join?: ModelNode;
  /** Whether a branch comes back to this fork, or to one around it. */
  escapes: boolean;
}

class Pairing {
  /** Null for a fork that has an error, or holds one that has. */
  private readonly joins = new Map<ModelNode, ModelNode | null>();
  private readonly open = new Set<ModelNode>();

  constructor(
    private readonly graph: Graph,
    private readonly findings: Findings,
  ) {}

  joinOf(fork: ModelNode): ModelNode | null {
    let join = this.joins.get(fork);
    if (join === undefined) {
      this.open.add(fork);
      const region = this.walk(fork);
      this.open.delete(fork);
      join = region ? this.check(region) : null;
      this.joins.set(fork, join);
    }
    return join;
  }

  /** Breadth first. Undefined after an error. */
  private walk(fork: ModelNode): Region | undefined {
    const region: Region = { fork, entries: new Map([[fork.id, []]]), sources: new Set(), escapes: false };
    // A Map's iterator also visits what is added on the way.
    for (const id of region.entries.keys()) {
      const node = this.graph.nodes.get(id);
      if (!node) continue;
      if (isJoin(node)) {
        if (region.join) {
          const message = `Fork ${nameOf(fork)} and join ${nameOf(node)} nodes must be paired`;
          this.findings.error('fork-join-unpaired', message, { node: fork.id });
          return undefined;
        }
        region.join = node;
        continue;
      }
      const source = node.type === 'fork' && node !== fork ? this.joinOf(node) : node;
      if (!source) return undefined;
      region.sources.add(source.id);
      for (const { to } of this.graph.exitsOf(source.id)) {
        const target = this.graph.nodes.get(to);
        if (target && this.open.has(target)) region.escapes = true;
        else if (!region.entries.get(to)?.push(id)) region.entries.set(to, [id]);
      }
    }
    return region;
  }

  private check(region: Region): ModelNode | null {
    const { fork, join } = region;
    if (join && this.isClosed(region, join)) return join;
    const place = { node: fork.id };
    if (join) {
      const message = `Fix the errors between the fork node ${nameOf(fork)} and join node ${nameOf(join)}`;
      this.findings.error('fork-region-open', message, place);
    } else {
      this.findings.error('no-matching-join', `The ${nameOf(fork)} fork node must have a matching join node`, place);
    }
    return null;
  }

  /** Every member leads to the join, and is entered only from within. A transition's loose end has its own error. */
  private isClosed({ fork, entries, sources, escapes }: Region, join: ModelNode): boolean {
    const { graph } = this;
    const members = [...entries.keys()];
    const arriving = new Set([join.id, ...members.filter((id) => !graph.nodes.has(id))]);
    for (const id of arriving) for (const from of entries.get(id) ?? []) arriving.add(from);
    const enteredFromOutside = (id: string): boolean =>
      id !== fork.id &&
      graph.nodes.has(id) &&
      graph.entriesOf(id).some(({ from }) => !sources.has(from) && graph.nodes.has(from));
    return !escapes && arriving.size === members.length && !members.some(enteredFromOutside);
  }
}

export function checkForks(graph: Graph, findings: Findings): void {
  const nodes = [...graph.nodes.values()];
  if (nodes.filter(({ type }) => type === 'fork').length !== nodes.filter(isJoin).length) {
    const message = 'Each fork node requires a join node. Make sure all forks and joins are properly paired';
    findings.error('fork-join-count', message);
  }
  const pairing = new Pairing(graph, findings);
  // Outer forks first, so that the order of the file does not decide which one is blamed.
  const reached = graph.after(nodes.filter(({ type }) => type === 'start').map(({ id }) => id));
  for (const id of [...reached, ...graph.nodes.keys()]) {
    const node = graph.nodes.get(id);
    if (node?.type === 'fork') pairing.joinOf(node);
  }
}
