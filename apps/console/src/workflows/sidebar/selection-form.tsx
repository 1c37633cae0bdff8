import { Button, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { counted } from '../../ui/words';
import { useActions } from '../canvas/use-actions';
import { useDesign, useEditor, useScope } from '../draft/design';
import type { Flow } from '../model/flow';
import { Heading } from './heading';
import { NodeForm } from './node-form';
import { Overview } from './overview';
import { TransitionForm } from './transition-form';

/** The settings of whatever is selected. */
export function SelectionForm({ flow }: { flow: Flow }): ReactNode {
  const { readOnly } = useDesign();
  const { prefix } = useScope();
  const { duplicate, remove } = useActions();
  const selection = useEditor((state) => state.selection);
  const [node, ...others] = flow.nodes.filter(({ id }) => selection.nodes.includes(id));
  const [index = -1] = selection.transitions;
  const transition = flow.transitions[index];
  if (node && others.length === 0) return <NodeForm key={prefix + node.id} flow={flow} node={node} />;
  if (!node && !transition) return <Overview flow={flow} />;
  if (transition && !node && selection.transitions.length === 1)
    return <TransitionForm key={index} {...{ flow, index, transition }} />;
  return (
    <>
      <Heading
        title={`${node ? counted(others.length + 1, 'node') : counted(selection.transitions.length, 'transition')} selected`}
      />
      {!readOnly && (
        <Group px="md" gap="xs">
          {node && (
            <Button variant="default" onClick={duplicate}>
              Duplicate
            </Button>
          )}
          <Button variant="default" onClick={remove}>
            Delete
          </Button>
        </Group>
      )}
    </>
  );
}
