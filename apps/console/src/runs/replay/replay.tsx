import { Paper, Tabs } from '@mantine/core';
import { ChartNoAxesGantt, List, Workflow } from 'lucide-react';
import { useCallback, useDeferredValue, useMemo, type ReactNode } from 'react';
import type { Run } from '#contract/execution';
import { Inspector } from '../inspector/inspector';
import { leadingStep, nodeStates } from '../node-states';
import { stepsAt } from '../steps';
import type { RunEvents } from '../use-run-events';
import type { Drawing } from './drawing';
import { EventList } from './event-list';
import classes from './replay.module.css';
import { RunGraphView } from './run-graph';
import { TimeBar } from './time-bar';
import { VIEWS, type Move, type Place } from './use-place';
import { Waterfall } from './waterfall';

interface Props {
  run: Run;
  drawing: Drawing;
  stream: RunEvents;
  place: Place;
  move: Move;
}

/** What is seen at an event. */
function Stage({ run, drawing, stream, place, move, onMove }: Props & { onMove: (at: number) => void }): ReactNode {
  const { events } = stream;
  const { view = 'graph', at } = place;
  const past = useMemo(() => events.slice(0, at), [events, at]);
  const whole = useMemo(() => ({ steps: stepsAt(events), states: nodeStates(events) }), [events]);
  const steps = useMemo(() => stepsAt(past), [past]);
  const states = useMemo(() => nodeStates(past), [past]);
  const event = past.at(-1);
  if (!event) return null;

  const step = whole.steps.get(place.step ?? 0) ?? whole.states.visits.get(place.node ?? '')?.[0];
  const selectStep = (number: number | undefined): void => move({ step: number, node: undefined });
  const selectNode = (node: string | undefined): void => {
    const visit = leadingStep(states.visits.get(node ?? '') ?? []) ?? whole.states.visits.get(node ?? '')?.[0];
    move({ step: visit?.step, node: visit ? undefined : node });
  };
  return (
    <>
      <Tabs
        className={classes.views}
        value={view}
        keepMounted={false}
        onChange={(chosen) => move({ view: VIEWS.find((known) => known === chosen && known !== 'graph') })}
      >
        <Tabs.List aria-label="Views of the run">
          <Tabs.Tab value="graph" leftSection={<Workflow />}>
            Graph
          </Tabs.Tab>
          <Tabs.Tab value="waterfall" leftSection={<ChartNoAxesGantt />}>
            Waterfall
          </Tabs.Tab>
          <Tabs.Tab value="events" leftSection={<List />}>
            Events
          </Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="graph">
          <RunGraphView {...{ drawing, states }} selected={step?.node ?? place.node} onSelect={selectNode} />
        </Tabs.Panel>
        <Tabs.Panel value="waterfall">
          <Waterfall
            {...{ events, drawing, steps, event }}
            allSteps={whole.steps}
            selected={step?.step}
            onSelect={selectStep}
          />
        </Tabs.Panel>
        <Tabs.Panel value="events">
          <EventList events={events} at={event.seq} onMove={onMove} />
        </Tabs.Panel>
      </Tabs>
      <Inspector
        {...{ run, drawing, stream, past, steps, place, step, onMove }}
        visits={whole.states.visits.get(step?.node ?? '') ?? []}
        onSelect={selectStep}
      />
    </>
  );
}

export function Replay({ run, drawing, stream, place, move }: Props): ReactNode {
  const last = stream.events.length;
  const onMove = useCallback((to: number) => move({ at: to >= last ? undefined : Math.max(to, 1) }), [move, last]);
  // The slider follows the hand, and the rest catches up.
  const shown = useDeferredValue(place);
  const stage = useMemo(
    () => <Stage {...{ run, drawing, stream, move, onMove }} place={shown} />,
    [run, drawing, stream, move, onMove, shown],
  );
  const event = stream.events[Math.min(place.at ?? last, last) - 1];
  return (
    <Paper withBorder className={classes.replay}>
      {stage}
      {event && <TimeBar {...{ stream, event, drawing, onMove }} />}
    </Paper>
  );
}
