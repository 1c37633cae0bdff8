import { Paper, Tabs } from '@mantine/core';
import { ChartNoAxesGantt, List, Workflow } from 'lucide-react';
import { useCallback, useMemo, type ReactNode } from 'react';
import type { Run } from '#contract/execution';
import { Inspector } from '../inspector/inspector';
import { leadingStep, nodeStates } from '../node-states';
import type { RunEvents } from '../use-run-events';
import type { Drawing } from './drawing';
import { EventList } from './event-list';
import classes from './replay.module.css';
import { RunGraphView } from './run-graph';
import { TimeBar } from './time-bar';
import { VIEWS, type Move, type Place } from './use-place';
import { Waterfall } from './waterfall';

const TABS = (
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
);

interface Props {
  run: Run;
  drawing: Drawing;
  stream: RunEvents;
  place: Place;
  move: Move;
}

export function Replay({ run, drawing, stream, place, move }: Props): ReactNode {
  const { events } = stream;
  const { view = 'graph', at } = place;
  const last = events.length;
  const onMove = useCallback((to: number) => move({ at: to >= last ? undefined : Math.max(to, 1) }), [move, last]);
  const past = useMemo(() => events.slice(0, at), [events, at]);
  const whole = useMemo(() => nodeStates(events), [events]);
  const states = useMemo(() => nodeStates(past), [past]);
  const { steps } = states;
  const event = past.at(-1);
  if (!event) return null;

  const step = whole.steps.get(place.step ?? 0) ?? whole.visits.get(place.node ?? '')?.[0];
  const reached = past.findLast(({ node }) => drawing.nodes.has(node ?? ''))?.node;
  const selectStep = (number: number | undefined): void => move({ step: number, node: undefined });
  const selectNode = (node: string | undefined): void => {
    const visit = leadingStep(states.visits.get(node ?? '') ?? []) ?? whole.visits.get(node ?? '')?.[0];
    move({ step: visit?.step, node: visit ? undefined : node });
  };
  return (
    <Paper withBorder className={classes.replay}>
      <Tabs
        className={classes.views}
        value={view}
        keepMounted={false}
        onChange={(chosen) => move({ view: VIEWS.find((known) => known === chosen && known !== 'graph') })}
      >
        {TABS}
        <Tabs.Panel value="graph">
          <RunGraphView {...{ drawing, states, reached }} selected={step?.node ?? place.node} onSelect={selectNode} />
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
        visits={whole.visits.get(step?.node ?? '') ?? []}
        onSelect={selectStep}
      />
      <TimeBar {...{ stream, event, drawing, onMove }} />
    </Paper>
  );
}
