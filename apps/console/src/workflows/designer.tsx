import { Button } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { FileWarning } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { nodeStates } from '../runs/node-states';
import { useRunEvents } from '../runs/use-run-events';
import { Empty } from '../ui/empty';
import { Diagram } from './canvas/diagram';
import { GroupTrail } from './canvas/group-trail';
import { Palette } from './canvas/palette';
import { Problems } from './canvas/problems';
import { useChoice, useDesign, useFlow, useScope } from './draft/design';
import { RemarksContext, useRemarks } from './draft/remarks';
import { SelectionForm } from './sidebar/selection-form';
import { Backtest } from './tools/backtest';
import { ConflictDialog } from './tools/conflict-dialog';
import { SourceView } from './tools/source-view';
import { TestRun } from './tools/test-run';
import { Toolbar } from './tools/toolbar';
import { usePublish } from './tools/use-publish';
import { Versions } from './tools/versions';
import classes from './designer.module.css';

function Undrawable({ onSource }: { onSource: () => void }): ReactNode {
  const { groups } = useScope();
  return (
    <div className={classes.canvas}>
      <Empty
        icon={FileWarning}
        title="This cannot be drawn"
        action={<Button onClick={onSource}>Open the source</Button>}
      >
        {groups.length > 0 && 'The group may be gone. '}Each node needs an id of its own, and each transition a “from”
        and a “to”.
      </Empty>
    </div>
  );
}

export function Designer(): ReactNode {
  const { readOnly } = useDesign();
  const flow = useFlow();
  const { prefix } = useScope();
  const [view, setView] = useChoice('view');
  const [panel, setPanel] = useChoice('panel');
  const [problemsShown, problems] = useDisclosure();
  const publishing = usePublish(problems.open);
  const isTesting = panel === 'test' && !readOnly;
  const [run, setRun] = useState<string>();
  const [input, setInput] = useState<Record<string, string>>({});
  const followed = useRunEvents(isTesting ? run : undefined);
  const states = useMemo(
    () => (followed.events.length > 0 ? nodeStates(followed.events) : undefined),
    [followed.events],
  );
  const close = (): void => setPanel(null);
  const drawn = view === 'source' ? undefined : flow;
  return (
    <RemarksContext value={useRemarks()}>
      <div className={classes.designer}>
        <Toolbar publishing={publishing} />
        <div className={classes.body}>
          {drawn && !readOnly && <Palette />}
          <div className={classes.middle}>
            {view !== 'source' && <GroupTrail />}
            {view === 'source' && <SourceView />}
            {drawn && <Diagram key={prefix} flow={drawn} states={states} onNodeClick={isTesting ? close : undefined} />}
            {view !== 'source' && !drawn && <Undrawable onSource={() => setView('source')} />}
            <Problems opened={problemsShown} onToggle={problems.toggle} />
          </div>
          {isTesting && (
            <section className={classes.sidebar} aria-label="Test run">
              <TestRun
                {...{ run, followed, input }}
                onInput={setInput}
                onStart={setRun}
                onRefused={problems.open}
                onClose={close}
              />
            </section>
          )}
          {!isTesting && drawn && (
            <section className={classes.sidebar} aria-label="Settings">
              <SelectionForm flow={drawn} />
            </section>
          )}
        </div>
      </div>
      {panel === 'versions' && <Versions onClose={close} />}
      {panel === 'backtest' && <Backtest publishing={publishing} onClose={close} />}
      <ConflictDialog />
    </RemarksContext>
  );
}
