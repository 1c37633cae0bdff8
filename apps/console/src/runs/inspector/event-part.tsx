import { Anchor, Text } from '@mantine/core';
import { memo, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { RunEventView } from '#contract/execution';
import type { Json } from '#kernel';
import { Facts } from '../../ui/facts';
import { asText } from '../../ui/json';
import { path } from '../../ui/paths';
import { counted, inWords, joined } from '../../ui/words';
import { passagesOf } from '../readings';
import { asObjects, duration, isFromOrigin } from '../wording';
import { ModelReply, ModelRequest } from './model-parts';
import { Part, Value } from './parts';
import { Passages } from './passages';

/** Bookkeeping, which the Events view has. */
const UNSAID = new Set([
  'reused',
  'copied',
  'erased',
  'child',
  'request',
  'timer',
  'outputVariable',
  'sources',
  'images',
]);
const ONE_LINE = 60;

const isEmpty = (value: Json): boolean =>
  value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
const isWords = (value: Json): boolean =>
  Array.isArray(value) ? value.every((item) => typeof item === 'string') : typeof value !== 'object';
const inLine = (value: Json): string => (Array.isArray(value) ? value.map(asText).join(', ') : asText(value));

/** Any event, also of a type that the console does not know. */
function Fields({ event }: { event: RunEventView }): ReactNode {
  const { type, data, attempt = 1 } = event;
  const fields = Object.entries(data)
    .filter(([name, value]) => !UNSAID.has(name) && !isEmpty(value))
    .map(([name, value]): [string, Json] =>
      name === 'delayMs' ? ['Delay', duration(Number(value))] : [inWords(name), value],
    );
  const fits = ([, value]: [string, Json]): boolean => isWords(value) && inLine(value).length <= ONE_LINE;
  const note = joined(
    attempt > 1 && `Attempt ${attempt}`,
    isFromOrigin(event) && 'From the original run',
    data.erased === true && 'Content erased',
  );
  return (
    <Part title={inWords(type)} note={note}>
      <Facts
        layout="compact"
        of={Object.fromEntries(fields.filter(fits).map(([name, value]) => [name, inLine(value)]))}
      />
      {fields.map((field) => !fits(field) && <Value key={field[0]} name={field[0]} value={field[1]} />)}
      {type === 'ChildStarted' && (
        <Anchor component={Link} to={path`/runs/${asText(data.child)}`} fz={13}>
          Open the child run
        </Anchor>
      )}
    </Part>
  );
}

function Found({ event }: { event: RunEventView }): ReactNode {
  const passages = passagesOf(event);
  return (
    <Part
      title="Passages"
      note={joined(counted(passages.length, 'passage'), isFromOrigin(event) && 'From the original run')}
    >
      <Passages passages={passages} />
      {passages.length === 0 && <Text c="dimmed">Nothing that the user may read matched.</Text>}
      <Facts
        layout="compact"
        of={{
          'Roles applied': inLine(event.data.roles ?? ''),
          Warnings: asObjects(event.data.warnings)
            .map(({ message }) => asText(message))
            .join(' '),
        }}
      />
    </Part>
  );
}

export const EventPart = memo(function EventPart({ run, event }: { run: string; event: RunEventView }): ReactNode {
  const { type, data, attempt = 1 } = event;
  if (data.erased || data.unreadable) return <Fields event={event} />;
  if (type === 'ModelRequested') return <ModelRequest run={run} event={event} />;
  if (type === 'ModelReplied') return <ModelReply event={event} />;
  if (type === 'SearchCompleted') return <Found event={event} />;
  if (type !== 'AttemptFailed') return <Fields event={event} />;
  return (
    <Part title={`Attempt ${attempt} failed`} note={asText(data.code)}>
      <Value value={data.message} tone="bad" />
    </Part>
  );
});
