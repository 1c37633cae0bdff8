// A fork's changed variables. They are set at the node that was named, and earlier for whatever would decide on the old ones.
import { distinct, ownField } from '#kernel';
import type { RunEvent, RunStarted } from '../events.js';
import { evaluate } from '../expression.js';
import type { Graph } from '../graph.js';
import type { RunState } from '../state.js';
import { valueAt } from '../text.js';
import type { ForkTerms, PendingChange, VariablesChanged } from './events.js';

type Setting = VariablesChanged['data']['variables'][number];

const settingOf = (index: number, name: string): Setting => ({
  name,
  from: { seq: 1, path: ['fork', 'changes', index, 'variables', name] },
});
const indexOf = ({ from }: Setting): number => Number(from.path[2]);

export const changedNames = ({ changedInputs = [], changes = [] }: Partial<ForkTerms>): string[] =>
  distinct([...changedInputs, ...changes.flatMap(({ variables }) => Object.keys(variables))]);

export function pendingAtStart({ data }: RunStarted): PendingChange[] | undefined {
  return data.fork?.changes?.map(({ node, visit, variables }, index) => ({
    index,
    node,
    startsLeft: visit,
    names: Object.keys(variables),
  }));
}

export function withChanged(state: RunState, settings: readonly Setting[]): Pick<RunState, 'variables'> {
  const set = settings.map(
    ({ name, from }) => [name, { value: valueAt(state.start.data, from.path), ref: from }] as const,
  );
  return { variables: new Map([...state.variables, ...set]) };
}

export function pendingAfter(pending: readonly PendingChange[], event: RunEvent): readonly PendingChange[] {
  const without = (settled: (name: string, change: PendingChange) => boolean): PendingChange[] =>
    pending.map((change) => ({ ...change, names: change.names.filter((name) => !settled(name, change)) }));
  if (event.type === 'TaskCompleted') return without((name) => ownField(event.data.variables, name) !== undefined);
  if (event.type === 'VariablesChanged') {
    // Or an earlier change could follow on a later one that a person has been shown.
    const setBy = new Map(event.data.variables.map((setting) => [setting.name, indexOf(setting)]));
    return without((name, { index }) => (setBy.get(name) ?? index) > index);
  }
  if (event.type !== 'NodeStarted') return pending;
  return pending
    .map((change) => (change.node === event.node ? { ...change, startsLeft: change.startsLeft - 1 } : change))
    .filter(({ startsLeft }) => startsLeft > 0);
}

function unmet({ variables }: RunState, changes: readonly PendingChange[]): Setting[] {
  const last = new Map(changes.flatMap(({ index, names }) => names.map((name) => [name, settingOf(index, name)])));
  return [...last.values()].filter(
    ({ name, from }) => JSON.stringify(variables.get(name)?.ref) !== JSON.stringify(from),
  );
}

function goesAnotherWay(graph: Graph, state: RunState, id: string, settings: Setting[]): boolean {
  const node = graph.node(id);
  if (node.type !== 'condition' || settings.length === 0) return false;
  const resultIn = (seen: RunState): string => JSON.stringify(evaluate(node.settings.expression, seen));
  return resultIn(state) !== resultIn({ ...state, ...withChanged(state, settings) });
}

/** What must be recorded before this node starts, if anything. */
export function changeBefore(graph: Graph, state: RunState, node: string): VariablesChanged | undefined {
  const { changes = [], start } = state;
  const all = unmet(state, changes);
  const variables =
    start.data.fork?.gates?.includes(node) || goesAnotherWay(graph, state, node, all)
      ? all
      : unmet(
          state,
          changes.filter((change) => change.node === node && change.startsLeft === 1),
        );
  return variables.length > 0 ? { type: 'VariablesChanged', node, data: { variables } } : undefined;
}

export function isPending({ changes = [] }: RunState, { data }: VariablesChanged): boolean {
  const allowed = new Set(
    changes.flatMap(({ index, names }) => names.map((name) => JSON.stringify(settingOf(index, name)))),
  );
  return data.variables.every((setting) => allowed.has(JSON.stringify(setting)));
}
