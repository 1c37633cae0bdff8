import { Code, Text } from '@mantine/core';
import { X } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type { Run, RunEventView } from '#contract/execution';
import { NodeIcon } from '../../graph/node-icon';
import { lookOf } from '../../graph/node-looks';
import { Facts } from '../../ui/facts';
import { IconButton } from '../../ui/icon-button';
import { titleOf, type Drawing } from '../replay/drawing';
import type { Place } from '../replay/use-place';
import { StatusBadge } from '../status-badge';
import type { Step } from '../steps';
import type { RunEvents } from '../use-run-events';
import { GrowingReply } from './model-parts';
import { Frame, Part, Value } from './parts';
import { RunPanel } from './run-panel';
import { NotBegun, StepPanel, Visits } from './step-panel';
import classes from './inspector.module.css';

interface Props {
  run: Run;
  drawing: Drawing;
  stream: RunEvents;
  place: Place;
  /** The events up to the slider, and the steps as they were then. */
  past: RunEventView[];
  steps: Map<number, Step>;
  /** The selected step and its node's steps, as they are now. */
  step: Step | undefined;
  visits: Step[];
  onSelect: (step: number | undefined) => void;
  onMove: (at: number) => void;
}

function OfEvent({ event: { data, hash, ...header } }: { event: RunEventView }): ReactNode {
  const { seq, type, at, node, step, attempt, actor } = header;
  const digest = <Code fz={11}>{hash}</Code>;
  return (
    <Frame head={<h2>Event {seq}</h2>}>
      <Part>
        <Facts
          layout="compact"
          of={{ Type: type, Time: at, Node: node, Step: step, Attempt: attempt, Actor: actor, Hash: digest }}
        />
      </Part>
      <Part title="Data">
        <Value value={data} ample />
      </Part>
    </Frame>
  );
}

function OfRun({ run, drawing, stream: { events, replies }, past, steps, onSelect }: Props): ReactNode {
  const latest = past.length === events.length;
  const failed = run.error && past.findLast(({ type, node }) => type === 'NodeFailed' && node === run.error?.node);
  return (
    <Frame head={<h2>{latest ? 'The run' : `The run at event ${past.length.toLocaleString()}`}</h2>}>
      <RunPanel {...{ run, past, latest }} onFailure={failed && (() => onSelect(failed.step))}>
        {[...(latest ? replies : [])].map(([number, text]) => {
          const step = steps.get(number);
          return <GrowingReply key={number} text={text} from={step && titleOf(step, drawing).label} />;
        })}
      </RunPanel>
    </Frame>
  );
}

function OfNode(props: Props & { type: string; label: string }): ReactNode {
  const { run, drawing, stream, past, steps, step, visits, onSelect, onMove, type, label } = props;
  const then = steps.get(step?.step ?? 0);
  const growing = past.length === stream.events.length ? stream.replies.get(step?.step ?? 0) : undefined;
  const head = (
    <>
      <NodeIcon type={type} size={24} />
      <h2 title={label}>{label}</h2>
      {then && <StatusBadge status={then.status} />}
      <IconButton label="Back to the whole run" icon={X} ml="auto" onClick={() => onSelect(undefined)} />
    </>
  );
  return (
    <Frame head={head}>
      {step && <Visits {...{ step, visits, onSelect }} />}
      <Fragment key={step?.step}>
        {then && <StepPanel run={run.id} step={then} kind={lookOf(type).title} drawing={drawing} growing={growing} />}
      </Fragment>
      {step && !then && <NotBegun {...{ step, onMove }} />}
      {!step && (
        <Part>
          <Text c="dimmed">
            {stream.ended ? 'The run did not come to this node.' : 'The run has not come here yet.'}
          </Text>
        </Part>
      )}
    </Frame>
  );
}

export function Inspector(props: Props): ReactNode {
  const { drawing, place, past, step } = props;
  const event = place.view === 'events' ? past.at(-1) : undefined;
  const node = step ? titleOf(step, drawing) : drawing.nodes.get(place.node ?? '');
  return (
    <section className={classes.inspector} aria-label="Details">
      {event ? (
        <OfEvent event={event} />
      ) : node ? (
        <OfNode key={step?.node} {...props} type={node.type} label={node.label} />
      ) : (
        <OfRun {...props} />
      )}
    </section>
  );
}
