import '@xyflow/react/dist/style.css';
import './graph.css';
import { useComputedColorScheme } from '@mantine/core';
import { Background, Controls, MarkerType, ReactFlow, type Edge, type Node, type ReactFlowProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import { EDGE_TYPES } from './link';

export const FIT = { padding: 0.15, maxZoom: 1 };

const EDGES = {
  markerEnd: { type: MarkerType.ArrowClosed, color: '#8c93a3', width: 26, height: 26, markerUnits: 'userSpaceOnUse' },
};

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
      <Background gap={16} />
      <Controls showInteractive={false} fitViewOptions={FIT} />
      {children}
    </ReactFlow>
  );
}
