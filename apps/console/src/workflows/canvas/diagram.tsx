import { MiniMap, useReactFlow, type Connection, type EdgeChange, type NodeChange } from '@xyflow/react';
import { use, useCallback, useMemo, useState, type DragEvent, type ReactNode } from 'react';
import { Canvas } from '../../graph/canvas';
import { NODE_SIZE, type Point } from '../../graph/layout';
import type { LinkEdge } from '../../graph/link';
import type { NodeStates } from '../../runs/node-states';
import { useDesign, useEditor, useScope } from '../draft/design';
import { RemarksContext } from '../draft/remarks';
import { fitsBetween, newNode } from '../model/adding';
import { added, connected, spliced } from '../model/edits';
import type { Flow } from '../model/flow';
import { moved } from '../model/placing';
import { NODE_VIEWS, TOOLS_HANDLE, type DesignNode } from './design-node';
import { useDrawing } from './drawing';
import { DRAGGED_TYPE } from './palette';
import { useShortcuts } from './use-shortcuts';
import classes from '../designer.module.css';

const GRID: [number, number] = [4, 4];
const NODES_FOR_A_MAP = 15;
const MAP_SIZE = { width: 150, height: 100 };
const STILL = new Map<string, Point>();

function toggled<T>(list: T[], changes: [T, boolean][]): T[] {
  const now = new Map([...list.map((each): [T, boolean] => [each, true]), ...changes]);
  return [...now].flatMap(([each, isIn]) => (isIn ? [each] : []));
}

interface Props {
  flow: Flow;
  /** Of a test run. */
  states: NodeStates | undefined;
  onNodeClick?: () => void;
}

export function Diagram({ flow, states, onNodeClick }: Props): ReactNode {
  const { editor, agent, readOnly } = useDesign();
  const { prefix, groups, change, open } = useScope();
  const { screenToFlowPosition } = useReactFlow();
  const selection = useEditor((state) => state.selection);
  const remarks = use(RemarksContext);
  const drawing = useDrawing(
    flow,
    useMemo(() => ({ prefix, selection, remarks, states }), [prefix, selection, remarks, states]),
  );
  useShortcuts();

  // A drag changes only this, and becomes one edit when it ends.
  const [dragged, setDragged] = useState(STILL);
  const nodes = useMemo(
    () =>
      drawing.nodes.map((node) =>
        dragged.has(node.id) ? { ...node, position: dragged.get(node.id) ?? node.position } : node,
      ),
    [drawing.nodes, dragged],
  );

  const onNodesChange = useCallback(
    (changes: NodeChange<DesignNode>[]) => {
      const moves = changes.filter((each) => each.type === 'position');
      const places = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
      if (moves.some(({ dragging }) => dragging)) setDragged(places);
      else if (places.size > 0) {
        change((now) => moved(now, places), { key: `move ${[...places.keys()].join()}` });
        setDragged(STILL);
      }
      const picks = changes.flatMap((each): [string, boolean][] =>
        each.type === 'select' ? [[each.id, each.selected]] : [],
      );
      if (picks.length > 0)
        editor.setState(({ selection: was }) => ({ selection: { ...was, nodes: toggled(was.nodes, picks) } }));
    },
    [change, editor],
  );
  const onEdgesChange = useCallback(
    (changes: EdgeChange<LinkEdge>[]) => {
      const picks = changes.flatMap((each): [number, boolean][] =>
        each.type === 'select' ? [[Number(each.id), each.selected]] : [],
      );
      if (picks.length > 0)
        editor.setState(({ selection: was }) => ({
          selection: { ...was, transitions: toggled(was.transitions, picks) },
        }));
    },
    [editor],
  );
  const onNodeDoubleClick = useCallback(
    (_: unknown, { id, data }: DesignNode) => {
      if (data.type === 'ai-agent') open([...groups, id]);
    },
    [groups, open],
  );

  const onConnect = useCallback(
    ({ source, target, sourceHandle }: Connection) =>
      change((now) => connected(now, source, target, sourceHandle === TOOLS_HANDLE)),
    [change],
  );

  function drop(event: DragEvent): void {
    const type = event.dataTransfer.getData(DRAGGED_TYPE);
    if (!type) return;
    event.preventDefault();
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    const position = { x: Math.round(x - NODE_SIZE.width / 2), y: Math.round(y - NODE_SIZE.height / 2) };
    const node = newNode(flow, type, position, agent);
    const under = (event.target as Element).closest<SVGElement>('.react-flow__edge:not(.attached)')?.dataset.id;
    const splits = under !== undefined && fitsBetween(type);
    change((now) => (splits ? spliced(added(now, node), Number(under), node.id) : added(now, node)), {
      selection: { nodes: [node.id], transitions: [] },
    });
  }

  return (
    <div
      className={classes.canvas}
      onDrop={drop}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED_TYPE) && event.preventDefault()}
    >
      <Canvas
        aria-label="Diagram"
        {...{ nodes, onNodesChange, onEdgesChange, onConnect, onNodeClick, onNodeDoubleClick }}
        edges={drawing.edges}
        nodeTypes={NODE_VIEWS}

        nodesDraggable={!readOnly}
        nodesConnectable={!readOnly}

        connectOnClick={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        snapToGrid
        snapGrid={GRID}
      >
        {nodes.length >= NODES_FOR_A_MAP && <MiniMap pannable ariaLabel="Overview" style={MAP_SIZE} />}
      </Canvas>
    </div>
  );
}
