import { Code, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Run, RunEventView } from '#contract/execution';
import { Facts } from '../../ui/facts';
import { joined } from '../../ui/words';
import { Labels } from '../labels';
import { imagesOf, usageOf, variablesOf } from '../readings';
import { RUN_ENDINGS } from '../steps';
import { asObject, tokens } from '../wording';
import { More, Part, Pictures, Value, Values } from './parts';
import { Passages } from './passages';

interface Props {
  run: Run;
  past: RunEventView[];
  latest: boolean;
  /** Selects the step at which the run failed. */
  onFailure: (() => void) | undefined;
  children: ReactNode;
}

/** The run as a whole, as it was at the last of `past`. */
export function RunPanel({ run, past, latest, onFailure, children }: Props): ReactNode {
  const end = past.findLast(({ type }) => RUN_ENDINGS.has(type));
  const input = new Map(Object.entries(asObject(past[0]?.data.input)));
  const written = [...variablesOf(past)].filter(([name, value]) => input.get(name) !== value);
  return (
    <>
      {end && run.error && (
        <Part title="Error" note={joined(run.error.node, run.error.code)}>
          <Value value={run.error.message} tone="bad" />
          {onFailure && <More onClick={onFailure}>Show the step that failed</More>}
        </Part>
      )}
      <Values title="Input" values={[...input]} />
      {children}
      {end?.type === 'RunCompleted' && !run.erased && (
        <Part title="Output">
          <Value value={end.data.output ?? ''} tone="answer" />
        </Part>
      )}
      {!run.erased && <Pictures ids={imagesOf(past)} />}
      {latest && run.sources.length > 0 && (
        <Part title="Sources">
          <Passages passages={run.sources} />
        </Part>
      )}
      <Values title="Variables" values={written} />
      <Part title="About">
        <Facts
          layout="compact"
          of={{
            [latest ? 'Tokens' : 'Tokens so far']: tokens(usageOf(past)),
            Models: latest && run.models.join(', '),
            'Content status': latest && run.contentStatus,
            Labels: Object.keys(run.labels).length > 0 && <Labels labels={run.labels} />,
            ID: <Code fz={11}>{run.id}</Code>,
          }}
        />
        <Text size="xs" c="dimmed">
          Select a node to see what it asked and what came back.
        </Text>
      </Part>
    </>
  );
}
