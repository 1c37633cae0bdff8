import { Handle, Position, type Node, type NodeProps } from '@xyflow/react';
import { memo, type ReactNode } from 'react';
import { NODE_TYPES } from '#contract/workflows';
import { NodeCard, type NodeState } from '../../graph/node-card';
import { isNodeType } from '../../graph/node-looks';
import classes from '../designer.module.css';
import type { Remark } from '../draft/remarks';
import { HAS_TOOLS } from '../model/edits';

export type DesignNode = Node<
  { type: string; label: string; detail: string; state?: NodeState; remarks: Pick<Remark, 'severity' | 'message'>[] },
  'design'
>;

export const TOOLS_HANDLE = 'tools';

function View({ data, isConnectable }: NodeProps<DesignNode>): ReactNode {
  const { type, label, detail, state, remarks } = data;
  const severity = remarks[0]?.severity;
  const hasExit = !isNodeType(type) || NODE_TYPES[type].exits.max > 0;
  return (
    <NodeCard {...{ type, label, detail, state }} invalid={severity === 'error'}>
      <Handle type="target" position={Position.Top} isConnectable={isConnectable} isConnectableStart={false} />
      {/* Always there, or a transition that a draft should not have could not be drawn. */}
      <Handle type="source" position={Position.Bottom} isConnectable={isConnectable && hasExit} />
      {HAS_TOOLS.has(type) && (
        <Handle
          type="source"
          id={TOOLS_HANDLE}
          position={Position.Right}
          isConnectable={isConnectable}
          title="Drag to attach a tool or a subagent"
        />
      )}
      {severity && (
        <span
          className={classes.count}
          data-severity={severity}
          title={remarks.map(({ message }) => message).join('\n')}
        >
          {remarks.filter((remark) => remark.severity === severity).length}
        </span>
      )}
    </NodeCard>
  );
}

export const NODE_VIEWS = { design: memo(View) };
