import { ActionIcon, Button, Divider, SegmentedControl, Title } from '@mantine/core';
import { useDocumentTitle, useHotkeys } from '@mantine/hooks';
import { useReactFlow } from '@xyflow/react';
import { ArrowLeft, Network, Play, Redo2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { FIT } from '../../graph/canvas';
import { IconButton } from '../../ui/icon-button';
import { path } from '../../ui/paths';
import { tellError } from '../../ui/tell';
import { useChoice, useDesign, useEditor, useScope } from '../draft/design';
import { redo, undo } from '../draft/editor';
import { tidied } from '../model/placing';
import { FileMenu } from './file-menu';
import { SaveState } from './save-state';
import type { Publishing } from './use-publish';
import classes from '../designer.module.css';

const VIEWS = [
  { value: 'diagram', label: 'Diagram' },
  { value: 'source', label: 'Source' },
];

function EditButtons(): ReactNode {
  const { editor, keeper } = useDesign();
  const { change } = useScope();
  const { fitView } = useReactFlow();
  useHotkeys([['mod+S', () => void keeper.save().catch(tellError)]], [], true);
  const layOut = (): void => {
    change(tidied);
    void fitView(FIT);
  };
  return (
    <>
      <IconButton
        label="Undo"
        icon={Undo2}
        disabled={useEditor(({ past }) => past.length === 0)}
        onClick={() => undo(editor)}
      />
      <IconButton
        label="Redo"
        icon={Redo2}
        disabled={useEditor(({ future }) => future.length === 0)}
        onClick={() => redo(editor)}
      />
      <IconButton label="Lay out automatically" icon={Network} onClick={layOut} />
      <Divider orientation="vertical" my={14} />
    </>
  );
}

export function Toolbar({ publishing }: { publishing: Publishing }): ReactNode {
  const { code, agent, readOnly } = useDesign();
  const [view, setView] = useChoice('view');
  const [panel, setPanel] = useChoice('panel');
  const title = agent?.title ?? code;
  useDocumentTitle(`${title} · Workflow Designer · Runledger`);
  const plain = { variant: 'default', size: 'xs', fz: 13, flex: 'none' } as const;
  return (
    <div className={classes.toolbar}>
      <ActionIcon
        component={Link}
        to={agent ? path`/agents/${code}` : '/workflows'}
        variant="subtle"
        color="gray"
        aria-label={agent ? 'Back to the agent' : 'Back to the workflows'}
      >
        <ArrowLeft />
      </ActionIcon>
      <Title order={1} fz="md" lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
        {title}
      </Title>
      <SaveState />
      {!readOnly && <EditButtons />}
      <SegmentedControl
        size="xs"
        flex="none"
        aria-label="View"
        data={VIEWS}
        value={view === 'source' ? 'source' : 'diagram'}
        onChange={(next) => setView(next === 'source' ? next : null)}
      />
      <FileMenu button={plain} />
      <Button {...plain} onClick={() => setPanel('versions')}>
        Versions
      </Button>
      {!readOnly && (
        <>
          <Button {...plain} onClick={() => setPanel('backtest')}>
            Backtest
          </Button>
          <Button
            {...plain}
            leftSection={<Play size={13} />}
            aria-pressed={panel === 'test'}
            onClick={() => setPanel(panel === 'test' ? null : 'test')}
          >
            Test
          </Button>
          <Button {...plain} variant="filled" loading={publishing.isPending} onClick={() => publishing.publish()}>
            Update
          </Button>
        </>
      )}
    </div>
  );
}
