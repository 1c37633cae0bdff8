import { Handle, Position, type Edge, type Node, type NodeProps } from '@xyflow/react';
import { memo, useMemo, type ReactNode } from 'react';
import { Canvas } from '../../graph/canvas';
import { NodeCard, type NodeState } from '../../graph/node-card';
import { lookOf } from '../../graph/node-looks';
import { leadingStep, type NodeStates } from '../node-states';
import { between, duration, joined } from '../wording';
import { Camera } from './camera';
import type { Drawing, DrawnNode } from './drawing';
import classes from './replay.module.css';

type Look = Pick<DrawnNode, 'type' | 'label'> & { state: NodeState; detail: string; chosen: boolean };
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

function detailOf({ id, type, group }: DrawnNode, { visits }: NodeStates): string {
  const own = visits.get(id) ?? [];
  const step = leadingStep(own);
  const took = step?.end && between(step.start.at, step.end.at);
  const measure = own.length > 1 ? `${own.length.toLocaleString()} times` : took ? duration(took) : undefined;
  return joined(group ?? lookOf(type).title, measure);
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
        const { id, type, label, position } = node;
        const [state, detail] = [states.nodes.get(id) ?? 'idle', detailOf(node, states)];
        const data = { type, label, state, detail, chosen: id === selected };
        // Without `measured`, a node that changes is measured again, and its edges blink.
        return { id, type: 'run', position, data, ...drawing.size, measured: drawing.size };
      }),
    [drawing, states, selected],
  );
  const taken = drawing.links.map(({ from, to }) => Number(states.taken(from, to))).join('');
  const edges = useMemo(() => {
    const heightOf = (id: string): number => drawing.nodes.get(id)?.position.y ?? 0;
    return drawing.links.map(({ from, to, label, attached }, index): Edge => ({
      id: String(index),
      source: from,
      target: to,
      type: heightOf(to) > heightOf(from) ? 'default' : 'smoothstep',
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
