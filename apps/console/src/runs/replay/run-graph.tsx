import { Handle, Position, type Node, type NodeProps } from '@xyflow/react';
import { memo, useMemo, type ReactNode } from 'react';
import { Canvas } from '../../graph/canvas';
import { lanesOf, type LinkEdge } from '../../graph/link';
import { NodeCard, type NodeState } from '../../graph/node-card';
import { leadingStep, type NodeStates } from '../node-states';
import { between, duration } from '../wording';
import { Camera } from './camera';
import type { Drawing, DrawnNode } from './drawing';
import classes from './replay.module.css';

type Look = Pick<DrawnNode, 'type' | 'label'> & {
  state: NodeState;
  detail?: string;
  measure?: string;
  chosen: boolean;
};
type RunNode = Node<Look>;

const Card = memo(function Card({ chosen, ...look }: Look): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} className={classes.handle} />
      <button type="button" className={`${classes.node} ${chosen ? 'selected' : ''}`} aria-pressed={chosen}>
        <NodeCard {...look} />
        {look.state === 'idle' && <span className={classes.spoken}>not reached</span>}
      </button>
      <Handle type="source" position={Position.Bottom} isConnectable={false} className={classes.handle} />
    </>
  );
});

const NODE_TYPES = { run: ({ data }: NodeProps<RunNode>) => <Card {...data} /> };

function measureOf(id: string, { visits }: NodeStates): string | undefined {
  const own = visits.get(id) ?? [];
  const step = leadingStep(own);
  const took = step?.end && between(step.start.at, step.end.at);
  return own.length > 1 ? `${own.length.toLocaleString()} times` : took ? duration(took) : undefined;
}

/** In a graph with more nodes, those that are out of sight are not drawn. */
const MANY = 20;

interface Props {
  drawing: Drawing;
  states: NodeStates;
  selected: string | undefined;
  /** The node that the run came to last. */
  reached: string | undefined;
  onSelect: (node: string | undefined) => void;
}

export function RunGraphView({ drawing, states, selected, reached, onSelect }: Props): ReactNode {
  const nodes = useMemo(
    () =>
      [...drawing.nodes.values()].map((node): RunNode => {
        const { id, type, label, group, position } = node;
        const [state, measure] = [states.nodes.get(id) ?? 'idle', measureOf(id, states)];
        const data = { type, label, state, detail: group, measure, chosen: id === selected };
        // Without `measured`, a node that changes is measured again, and its edges blink.
        return { id, type: 'run', position, data, ...drawing.size, measured: drawing.size };
      }),
    [drawing, states, selected],
  );
  const taken = drawing.links.map(({ from, to }) => Number(states.taken(from, to))).join('');
  const edges = useMemo(() => {
    const lanes = lanesOf(drawing.links);
    return drawing.links.map(({ from, to, label, attached }, index): LinkEdge => ({
      id: String(index),
      source: from,
      target: to,
      type: 'link',
      data: { lane: lanes[index] ?? 0 },
      label: label || undefined,
      className: `${attached ? 'attached' : ''} ${taken[index] === '1' ? 'taken' : ''}`,
    }));
  }, [drawing, taken]);

  return (
    <Canvas
      {...{ nodes, edges }}
      nodeTypes={NODE_TYPES}
      fitView={false}
      onlyRenderVisibleElements={nodes.length > MANY}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      panActivationKeyCode={null}
      onNodeClick={(_, { id }) => onSelect(id)}
      onPaneClick={() => onSelect(undefined)}
    >
      <Camera drawing={drawing} focus={selected ?? reached} />
    </Canvas>
  );
}
