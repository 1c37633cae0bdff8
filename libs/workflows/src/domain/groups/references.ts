import { clip } from '../findings.js';
import { regionOf, type Dissolved, type Place } from './dissolve.js';
import { entryOf, nodesOf, type Scope } from './scopes.js';

/** Finds the nodes that references name, and checks that they have run by then. */
export class References {
  private readonly ids: Set<string>;
  private readonly earlier = new Map<string, Set<string>>();

  constructor(
    private readonly scopes: readonly Scope[],
    private readonly dissolved: Dissolved,
  ) {
    this.ids = new Set(scopes.flatMap(nodesOf).map(({ id }) => id));
  }

  /** The node's id in the plan, or what is wrong. */
  resolve(name: string, from: Place): { id: string } | { fault: string } {
    const [found, ...others] = this.candidates(name, from.scope);
    if (found === undefined) return { fault: `refers to @${clip(name)}, but there is no such node` };
    if (others.length > 0)
      return {
        fault: `refers to @${clip(name)}, which is ambiguous: write @${clip(found)} or @${clip(others[0] ?? '')}`,
      };
    const id = this.dissolved.edges.get(found)?.exit ?? found;
    return this.before(from).has(id) ? { id } : { fault: `refers to @${clip(name)}, which does not run before it` };
  }

  private candidates(name: string, from: Scope): string[] {
    const outwards: Scope[] = [];
    for (let scope: Scope | undefined = from; scope; scope = scope.group?.outer) outwards.push(scope);
    const near = outwards.map(({ prefix }) => prefix + name).find((id) => this.ids.has(id));
    if (near !== undefined) return [near];
    const start = name === 'start' && this.scopes[0] && entryOf(this.scopes[0]);
    if (start) return [start.id];
    const inner = [...this.ids].filter((id) => id.endsWith(`/${name}`));
    return (
      outwards.map(({ prefix }) => inner.filter((id) => id.startsWith(prefix))).find((ids) => ids.length > 0) ?? []
    );
  }

  private before({ node: { id }, scope }: Place): Set<string> {
    let known = this.earlier.get(id);
    if (known) return known;
    // Also ends a cycle of attachments, which is reported as such.
    this.earlier.set(id, new Set());
    const owners = scope.attachments
      .filter(({ to }) => to === id)
      .flatMap(({ from }) => this.dissolved.places.get(from) ?? []);
    const [first, ...others] = owners.map((owner) => this.before(owner));
    known = first
      ? new Set([...first].filter((each) => others.every((set) => set.has(each))))
      : this.beforeInFlow(id, scope);
    this.earlier.set(id, known);
    return known;
  }

  /** A loop around a group leads back into it, but each time the group sees only its own nodes of that time. */
  private beforeInFlow(id: string, scope: Scope): Set<string> {
    const { graph } = this.dissolved;
    const all = new Set(graph.before(id));
    const region = regionOf(scope);
    if (!region) return all;
    const entry = entryOf(region)?.id;
    const inside = new Set([id]);
    for (const each of inside) if (each !== entry) for (const { from } of graph.entriesOf(each)) inside.add(from);
    return new Set([...all].filter((each) => each !== id && (inside.has(each) || !each.startsWith(region.prefix))));
  }
}
