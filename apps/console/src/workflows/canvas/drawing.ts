// From a flow to what React Flow draws.
import { useMemo, useRef } from 'react';
import { shallow } from 'zustand/shallow';
import { NODE_SIZE } from '../../graph/layout';
import { lanesOf, type LinkEdge } from '../../graph/link';
import type { NodeState } from '../../graph/node-card';
import { lookOf } from '../../graph/node-looks';
import type { NodeStates } from '../../runs/node-states';
import { counted } from '../../ui/words';
import type { Remark } from '../draft/remarks';
import { BRANCHING, type Selection } from '../model/edits';
import { fieldsOf, labelOf, listOf, nameOf, textOf, typeOf, type Flow, type FlowNode } from '../model/flow';
import type { DesignNode } from './design-node';

export interface Overlay {
  prefix: string;
  selection: Selection;
  remarks: Remark[] | undefined;
  /** Of a test run. */
  states: NodeStates | undefined;
}

const MOST_TELLING: NodeState[] = ['failed', 'running', 'waiting', 'cancelled', 'completed'];

/** A group stands for all that is in it. */
const idsOf = (node: FlowNode, prefix: string): string[] => [
  prefix + node.id,
  ...listOf(fieldsOf(node.workflow).nodes).flatMap((inner) =>
    idsOf(fieldsOf(inner) as FlowNode, `${prefix}${node.id}/`),
  ),
];

function detailOf(node: FlowNode): string {
  const type = typeOf(node);
  if (type === 'ai-agent') return `Group of ${counted(listOf(fieldsOf(node.workflow).nodes).length, 'node')}`;
  return lookOf(type).title;
}

function nodesOf(flow: Flow, { prefix, selection, remarks = [], states }: Overlay): DesignNode[] {
  const byNode = Map.groupBy(remarks, ({ node }) => node);
  const selected = new Set(selection.nodes);
  return flow.nodes.map((node) => {
    const ids = idsOf(node, prefix);
    const own = ids.flatMap((id) => byNode.get(id) ?? []).sort((a, b) => a.severity.localeCompare(b.severity));
    const reached = ids.map((id) => states?.nodes.get(id));
    const state = states && (MOST_TELLING.find((each) => reached.includes(each)) ?? 'idle');
    const [label, detail] = [labelOf(node), detailOf(node)];
    const faults = [...Map.groupBy(own, ({ severity }) => severity)].map(([severity, all]) =>
      counted(all.length, severity),
    );
    return {
      id: node.id,
      type: 'design',
      position: node.position,
      ...NODE_SIZE,
      measured: NODE_SIZE,
      selected: selected.has(node.id),
      ariaLabel: [label, detail, ...faults, ...(state ? [state] : [])].join(', '),
      data: { type: typeOf(node), label, detail, state, remarks: own },
    };
  });
}

function edgesOf(flow: Flow, { prefix, selection, states }: Overlay): LinkEdge[] {
  const nodes = new Map(flow.nodes.map((node) => [node.id, node]));
  const exits = Map.groupBy(flow.transitions, ({ from }) => from);
  const lanes = lanesOf(flow.transitions);
  return flow.transitions.flatMap((transition, index): LinkEdge[] => {
    const [from, to] = [nodes.get(transition.from), nodes.get(transition.to)];
    if (!from || !to) return [];
    const chooses = BRANCHING.has(typeOf(from)) && typeOf(from) !== 'fork';
    const name = textOf(transition.label) || (chooses || transition.name !== to.id ? textOf(transition.name) : '');
    const isDefault = transition.default === true && (exits.get(from.id)?.length ?? 0) > 1 && typeOf(from) !== 'fork';
    const words = [name || (chooses ? to.id : ''), isDefault ? '(default)' : ''].join(' ').trim();
    const taken = states && idsOf(from, prefix).some((a) => idsOf(to, prefix).some((b) => states.taken(a, b)));
    return [
      {
        id: String(index),
        type: 'link',
        source: from.id,
        target: to.id,
        label: words || undefined,
        selected: selection.transitions.includes(index),
        className: [transition.kind ? 'attached' : '', taken ? 'taken' : ''].join(' '),
        ariaLabel: `Transition ${nameOf(transition)}, from ${labelOf(from)} to ${labelOf(to)}`,
        data: { lane: lanes[index] ?? 0 },
      },
    ];
  });
}

/** What has not changed keeps its identity, so that a keystroke draws one node again and not hundreds. */
function useUnchanged<T>(items: T[]): T[] {
  const known = useRef({ byText: new Map<string, T>(), list: items });
  return useMemo(() => {
    const before = known.current;
    const keyed = items.map((item) => [JSON.stringify(item), item] as const);
    const byText = new Map(keyed.map(([text, item]) => [text, before.byText.get(text) ?? item]));
    const list = [...byText.values()];
    known.current = { byText, list: shallow(list, before.list) ? before.list : list };
    return known.current.list;
  }, [items]);
}

export function useDrawing(flow: Flow, overlay: Overlay): { nodes: DesignNode[]; edges: LinkEdge[] } {
  return {
    nodes: useUnchanged(useMemo(() => nodesOf(flow, overlay), [flow, overlay])),
    edges: useUnchanged(useMemo(() => edgesOf(flow, overlay), [flow, overlay])),
  };
}
