import { Anchor, Button, Divider, Group, Stack, Text, Textarea, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Play, X } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { Link } from 'react-router';
import { cancelRun, getRun, testWorkflow } from '#contract/execution';
import { isObject, type JsonObject } from '#kernel';
import { call } from '../../api/client';
import { useCommand, useRead } from '../../api/hooks';
import { hasCode } from '../../api/problem';
import { StatusBadge } from '../../runs/status-badge';
import type { RunEvents } from '../../runs/use-run-events';
import { CodeEditor } from '../../ui/code-editor';
import { IconButton } from '../../ui/icon-button';
import { path } from '../../ui/paths';
import { ProblemAlert } from '../../ui/problem-alert';
import { useDesign } from '../draft/design';
import { parsed } from '../model/flow';
import { Heading } from '../sidebar/heading';
import { Value } from './changed-value';

/** Where the text of a workflow's whole input is kept. No variable has this name. */
const WHOLE_INPUT = '';

function Result({ id, followed }: { id: string; followed: RunEvents }): ReactNode {
  const { data: run, error, refetch } = useRead(getRun, { id });
  const cancel = useCommand(cancelRun);
  const { events, replies, ended } = followed;
  const isWaiting = events.findLast(({ type }) => /^Task(Opened|Completed)$/.test(type))?.seq;
  useEffect(() => void refetch(), [refetch, ended, isWaiting]);
  if (!run) return <ProblemAlert error={error} />;
  const variables = Object.entries(run.variables);
  return (
    <>
      <Divider />
      <Group justify="space-between" role="status">
        <StatusBadge status={run.status === 'queued' && events.length > 1 ? 'running' : run.status} />
        <Group gap="sm">
          {!run.endedAt && (
            <Anchor component="button" onClick={() => cancel.mutate({ id })}>
              Cancel
            </Anchor>
          )}
          <Anchor component={Link} to={path`/runs/${id}`}>
            Open the run
          </Anchor>
        </Group>
      </Group>
      {run.status === 'waiting' && <Text c="dimmed">It waits for someone to complete a task.</Text>}
      {!ended && [...replies].map(([step, text]) => <Value key={step} value={text} />)}
      <ProblemAlert error={run.error?.message ?? followed.error} />
      {run.status === 'completed' && (
        <Stack gap={6} role="group" aria-label="Output">
          <Title order={3}>Output</Title>
          {run.output === null ? (
            <Text c="dimmed">None: no node wrote the output variable.</Text>
          ) : (
            <Value value={run.output} />
          )}
        </Stack>
      )}
      {run.endedAt && variables.length > 0 && (
        <Stack gap={6}>
          <Title order={3}>Variables</Title>
          {variables.map(([name, value]) => (
            <div key={name}>
              <Text size="xs" c="dimmed" mb={2}>
                {name}
              </Text>
              <Value value={value} />
            </div>
          ))}
        </Stack>
      )}
    </>
  );
}

interface Props {
  run: string | undefined;
  followed: RunEvents;
  input: Record<string, string>;
  onInput: (input: Record<string, string>) => void;
  onStart: (run: string) => void;
  onRefused: () => void;
  onClose: () => void;
}

export function TestRun({ run, followed, input, onInput, onStart, onRefused, onClose }: Props): ReactNode {
  const { code, agent, editor } = useDesign();
  const typed = new Map(Object.entries(input));
  const start = useMutation({
    mutationFn: () => {
      const given = agent
        ? Object.fromEntries(agent.inputVariables.map((name) => [name, typed.get(name) ?? '']))
        : (parsed(typed.get(WHOLE_INPUT)) ?? {});
      if (!isObject(given)) throw new Error('The input must be a JSON object, such as {"request": "Hello"}');
      return call(testWorkflow, {
        code,
        input: given as JsonObject,
        definition: JSON.stringify(editor.getState().definition),
      });
    },
    onSuccess: ({ id }) => onStart(id),
    onError: (error) => hasCode(error, 'invalid') && onRefused(),
  });
  return (
    <>
      <Heading title="Test run">
        <IconButton label="Close the test run" icon={X} onClick={onClose} />
      </Heading>
      <Stack px="md" pb="md" gap="sm">
        <Text c="dimmed">Runs the draft as you, without publishing it. Its calls and tasks are real.</Text>
        {agent?.inputVariables.map((name) => (
          <Textarea
            key={name}
            label={name}
            autosize
            minRows={2}
            value={typed.get(name) ?? ''}
            onChange={(event) => onInput({ ...input, [name]: event.currentTarget.value })}
          />
        ))}
        {!agent && (
          <CodeEditor
            label="Input"
            minRows={4}
            placeholder='{"request": "Hello"}'
            value={typed.get(WHOLE_INPUT) ?? ''}
            onChange={(text) => onInput({ [WHOLE_INPUT]: text })}
          />
        )}
        <Button leftSection={<Play size={14} />} loading={start.isPending} onClick={() => start.mutate()}>
          Run the draft
        </Button>
        <ProblemAlert error={start.error} />
        {run && <Result key={run} id={run} followed={followed} />}
      </Stack>
    </>
  );
}
