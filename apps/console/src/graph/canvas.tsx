import '@xyflow/react/dist/style.css';
import './graph.css';
import { useComputedColorScheme } from '@mantine/core';
import {
  Background,
  Controls,
  MarkerType,
  ReactFlow,
  useStore,
  type Edge,
  type Node,
  type ReactFlowProps,
} from '@xyflow/react';
import type { ReactNode } from 'react';
import { EDGE_TYPES } from './link';

export const FIT = { padding: 0.15, maxZoom: 1 };

const EDGES = {
  markerEnd: { type: MarkerType.ArrowClosed, color: '#8c93a3', width: 26, height: 26, markerUnits: 'userSpaceOnUse' },
};

/** From afar they are only a haze, which is slow to draw. */
function Dots(): ReactNode {
  return useStore(({ transform: [, , zoom] }) => zoom >= 0.5) && <Background gap={16} />;
}

/** React Flow in the console's colours. It fills its parent. */
export function Canvas<N extends Node, E extends Edge>({ children, ...props }: ReactFlowProps<N, E>): ReactNode {
  return (
    <ReactFlow
      className="graph"
      colorMode={useComputedColorScheme()}
      defaultEdgeOptions={EDGES}
      edgeTypes={EDGE_TYPES}
      minZoom={0.05}
      fitView
      fitViewOptions={FIT}
      {...props}
    >
      <Dots />
      <Controls showInteractive={false} fitViewOptions={FIT} />
      {children}
    </ReactFlow>
  );
}
