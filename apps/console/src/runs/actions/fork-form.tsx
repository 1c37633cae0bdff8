import { Button, Group, NumberInput, Select, Stack, Text, Textarea } from '@mantine/core';
import { useMemo, useState, type ReactNode, type SyntheticEvent } from 'react';
import { useNavigate } from 'react-router';
import { forkRun, type Run, type RunEventView } from '#contract/execution';
import { messageOf, parseSentJson, type Json } from '#kernel';
import { useCommand } from '../../api/hooks';
import { DialogButtons } from '../../forms/dialog';
import { asText } from '../../ui/json';
import { path } from '../../ui/paths';
import { ProblemAlert } from '../../ui/problem-alert';
import { variablesOf } from '../readings';
import type { Drawing } from '../replay/drawing';
import { stepsAt, type Step } from '../steps';

const BEGINNINGS = new Set(['start', 'trigger']);

interface Props {
  run: Run;
  events: RunEventView[];
  drawing: Drawing;
  /** The step that is selected on the page. */
  selected: number | undefined;
  onClose: () => void;
}

/** A tool is not forked by itself, but with the agent that called it. */
function inFlow(steps: Map<number, Step>, number = 0): Step | undefined {
  const step = steps.get(number);
  return step?.start.parentStep === undefined ? step : inFlow(steps, step.start.parentStep);
}

export function ForkForm({ run, events, drawing, selected, onClose }: Props): ReactNode {
  const navigate = useNavigate();
  const fork = useCommand(forkRun, { onSuccess: ({ id }) => navigate(path`/runs/${id}`), onError: () => undefined });
  const steps = useMemo(() => stepsAt(events), [events]);
  const flow = [...steps.values()].filter(({ start }) => start.parentStep === undefined);
  const visits = Map.groupBy(flow, ({ node }) => node);
  const firstAtWork = flow.find(({ node }) => !BEGINNINGS.has(drawing.nodes.get(node)?.type ?? ''));
  const [chosen, setChosen] = useState(selected);
  const step = inFlow(steps, chosen) ?? firstAtWork ?? flow[0];
  const [version, setVersion] = useState<number | string>('');
  const [edits, setEdits] = useState(new Map<string, string>());
  const [faults, setFaults] = useState(new Map<string, string>());
  if (!step) return <Text c="dimmed">The run has no step yet to fork from.</Text>;
  const variables = [...variablesOf(events.slice(0, step.start.seq))];
  const own = visits.get(step.node) ?? [];

  const submit = (submitted: SyntheticEvent): void => {
    submitted.preventDefault();
    const [changed, found] = [new Map<string, Json>(), new Map<string, string>()];
    for (const [name, was] of variables) {
      const text = edits.get(name);
      if (text === undefined || text === asText(was)) continue;
      try {
        changed.set(name, typeof was === 'string' ? text : (parseSentJson(text, 'This value') as Json));
      } catch (error) {
        found.set(name, messageOf(error));
      }
    }
    setFaults(found);
    if (found.size > 0) return;
    fork.mutate({
      id: run.id,
      node: step.node,
      step: step === own[0] ? undefined : step.step,
      variables: Object.fromEntries(changed),
      version: version === '' ? undefined : Number(version),
    });
  };

  return (
    <form onSubmit={submit}>
      <Stack>
        <Text c="dimmed">
          A new run reuses the recorded answers up to a node, and is live from there. People are asked again, and
          notifications are sent again.
        </Text>
        <Group align="start" wrap="nowrap">
          <Select
            label="From node"
            flex={1}
            allowDeselect={false}
            data={[...visits.keys()].map((id) => ({ value: id, label: drawing.nodes.get(id)?.label ?? id }))}
            value={step.node}
            onChange={(id) => setChosen(visits.get(id ?? '')?.[0]?.step)}
          />
          {own.length > 1 && (
            <NumberInput
              label={`Visit, of ${own.length}`}
              w={110}
              min={1}
              max={own.length}
              allowDecimal={false}
              value={own.indexOf(step) + 1}
              onChange={(visit) => setChosen((own[Number(visit) - 1] ?? step).step)}
            />
          )}
          <NumberInput
            label="Version"
            w={150}
            min={1}
            allowDecimal={false}
            allowNegative={false}
            hideControls
            placeholder="The run’s own"
            value={version}
            onChange={setVersion}
          />
        </Group>
        {variables.length > 0 && (
          <div>
            <Text fw={600}>Variables</Text>
            <Text size="xs" c="dimmed">
              As they were when the node started. Change any of them to see what would have happened.
            </Text>
          </div>
        )}
        {variables.map(([name, was]) => (
          <Textarea
            key={name}
            label={name}
            description={typeof was !== 'string' && 'As JSON'}
            autosize
            maxRows={6}
            value={edits.get(name) ?? asText(was)}
            error={faults.get(name)}
            onChange={({ currentTarget }) => setEdits(new Map(edits).set(name, currentTarget.value))}
          />
        ))}
        <ProblemAlert error={fork.error} />
        <DialogButtons>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" loading={fork.isPending}>
            Start fork
          </Button>
        </DialogButtons>
      </Stack>
    </form>
  );
}
