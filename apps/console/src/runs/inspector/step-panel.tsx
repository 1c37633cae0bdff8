import { Button, Group, Text } from '@mantine/core';
import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RunEventView } from '#contract/execution';
import { Facts } from '../../ui/facts';
import { IconButton } from '../../ui/icon-button';
import { asText } from '../../ui/json';
import { counted, joined } from '../../ui/words';
import { imagesOf, usageOf } from '../readings';
import type { Drawing } from '../replay/drawing';
import type { Step } from '../steps';
import { asObject, between, duration, tokens } from '../wording';
import { EventPart } from './event-part';
import { GrowingReply } from './model-parts';
import { Few, Part, Pictures, Value, Values } from './parts';

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
/** The step's own parts say all that these do. */
const TOLD = new Set(['NodeStarted', 'NodeCompleted', 'NodeFailed', 'NodeCancelled', 'AttemptStarted']);

function Choice({ step: { node, events, end }, drawing }: { step: Step; drawing: Drawing }): ReactNode {
  const { transition, chosenBy, reason } = end?.data ?? {};
  if (transition === undefined) return null;
  const of = (type: string): RunEventView['data'] | undefined => events.findLast((each) => each.type === type)?.data;
  const [task, condition] = [of('TaskCompleted'), of('ExpressionRequested')];
  const model = chosenBy && (chosenBy === 'default' ? 'The default, as the model named no way' : 'The model');
  const person = task && (asText(task.userName) || 'A person');
  const chooser = model ?? person ?? (condition && 'The condition');
  if (!chooser) return null;
  const way = drawing.exits.get(node)?.find(({ name }) => name === transition);
  const why = reason ?? task?.comment;
  return (
    <Part title="Decision">
      <Facts
        layout="compact"
        of={{ Way: <strong>{way?.label ?? asText(transition)}</strong>, 'Chosen by': asText(chooser) }}
      />
      {why && <Value name="Reason" value={why} tone="answer" />}
    </Part>
  );
}

interface VisitProps {
  step: Step;
  visits: Step[];
  onSelect: (step: number) => void;
}

/** For a node that ran more than once. */
export function Visits({ step, visits, onSelect }: VisitProps): ReactNode {
  if (visits.length < 2) return null;
  const index = visits.findIndex((visit) => visit.step === step.step);
  const go = (by: number) => () => onSelect((visits[index + by] ?? step).step);
  return (
    <Part>
      <Group gap={4} my={-6}>
        <Text fz={13} flex={1}>
          Visit {(index + 1).toLocaleString()} of {visits.length.toLocaleString()}
        </Text>
        <IconButton label="Previous visit" icon={ChevronLeft} disabled={index === 0} onClick={go(-1)} />
        <IconButton label="Next visit" icon={ChevronRight} disabled={index === visits.length - 1} onClick={go(1)} />
      </Group>
    </Part>
  );
}

export function NotBegun({ step, onMove }: { step: Step; onMove: (at: number) => void }): ReactNode {
  return (
    <Part>
      <Text c="dimmed">This step had not begun at this point of the run.</Text>
      <Button variant="default" size="xs" w="fit-content" onClick={() => onMove((step.end ?? step.start).seq)}>
        Go to this step
      </Button>
    </Part>
  );
}

interface Props {
  run: string;
  step: Step;
  kind: string;
  drawing: Drawing;
  /** What its model has said so far. */
  growing: string | undefined;
}

export function StepPanel({ run, step, kind, drawing, growing }: Props): ReactNode {
  const { start, end, events } = step;
  const failures = events.filter(({ type }) => type === 'AttemptFailed').length;
  const ending = end?.type === 'NodeCompleted' || end?.type === 'NodeFailed' ? end.data : {};
  return (
    <>
      <Part>
        <Facts
          layout="compact"
          of={{
            Step: joined(
              String(step.step),
              kind,
              start.parentStep !== undefined && `called by step ${start.parentStep}`,
            ),
            Time: joined(CLOCK.format(new Date(start.at)), end && duration(between(start.at, end.at))),
            Tokens: tokens(usageOf(events)),
            Attempts: failures > 0 && counted(failures, 'failure'),
          }}
        />
      </Part>
      {ending.code && (
        <Part title="Error" note={asText(ending.code)}>
          <Value value={ending.message ?? 'Its message is gone'} tone="bad" />
        </Part>
      )}
      <Choice step={step} drawing={drawing} />
      {start.data.arguments !== undefined && (
        <Part title="Arguments">
          <Value value={start.data.arguments} />
        </Part>
      )}
      <Few items={events.filter(({ type }) => !TOLD.has(type))} latest>
        {(event) => <EventPart run={run} event={event} />}
      </Few>
      {growing && <GrowingReply text={growing} />}
      {!start.data.erased && <Pictures ids={imagesOf(events)} />}
      <Values title="Variables written" values={Object.entries(asObject(ending.variables))} />
      {ending.output !== undefined && (
        <Part title="Result">
          <Value value={ending.output} />
        </Part>
      )}
    </>
  );
}
