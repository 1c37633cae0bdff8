// What the palette, the sidebar and the keyboard do to the open flow.
import type { Point } from '../../graph/layout';
import { useDesign, useScope } from '../draft/design';
import { addedAt, attached, newNode } from '../model/adding';
import { copied, NOTHING, pasted, removed } from '../model/edits';
import { flowAt, nodeIn, placeOf, type Flow, type FlowNode } from '../model/flow';
import { useViewport } from './use-viewport';

export interface Actions {
  add: (type: string) => void;
  attach: (type: string, to: FlowNode) => void;
  paste: (piece: Flow, at?: Point) => void;
  duplicate: () => void;
  remove: () => void;
  /** Selects the node that a finding names, opening its groups. */
  goTo: (planId: string) => void;
}

export function useActions(): Actions {
  const { editor, agent } = useDesign();
  const scope = useScope();
  const { middle, reveal } = useViewport();

  /** The nodes that the change puts at the end become the selection. */
  function adding(change: (flow: Flow) => Flow): void {
    const before = scope.current();
    if (!before) return;
    const after = change(before);
    const fresh = after.nodes.slice(before.nodes.length);
    scope.change(() => after, { selection: { nodes: fresh.map(({ id }) => id), transitions: [] } });
    if (fresh[0]) reveal(fresh[0].position);
  }

  return {
    add: (type) => adding((flow) => addedAt(flow, newNode(flow, type, middle(), agent), editor.getState().selection)),
    attach: (type, to) => adding((flow) => attached(flow, newNode(flow, type, middle(), agent), to)),
    paste: (piece, at = middle()) => adding((flow) => pasted(flow, piece, at)),
    duplicate: () =>
      adding((flow) => {
        const piece = copied(flow, editor.getState().selection.nodes);
        return piece.nodes[0] ? pasted(flow, piece, piece.nodes[0].position) : flow;
      }),
    remove() {
      const { selection } = editor.getState();
      if (selection.nodes.length + selection.transitions.length > 0)
        scope.change((flow) => removed(flow, selection), { selection: NOTHING });
    },
    goTo(planId) {
      const { definition } = editor.getState();
      const place = placeOf(definition, planId);
      const flow = place && flowAt(definition, place.groups);
      const node = flow && nodeIn(flow, place.id);
      if (!node) return;
      scope.open(place.groups, { nodes: [node.id], transitions: [] });
      reveal(node.position);
    },
  };
}
