import { Alert, Button, Group, Stack, Text } from '@mantine/core';
import { useClipboard, useInViewport } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { Check, CircleAlert, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { getImage, getRun, retryRun, type ChatTurn, type Image, type RunError } from '#contract/execution';
import { call } from '../api/client';
import { useCommand } from '../api/hooks';
import { urlOf } from '../api/request';
import { IconButton } from '../ui/icon-button';
import { ProblemAlert } from '../ui/problem-alert';
import { SourceList } from '../ui/source-list';
import { sentence } from '../ui/words';
import { Markdown } from './markdown';
import { RunLink } from './run-link';
import classes from './chat.module.css';

const CAUSES: Partial<Record<string, string>> = {
  'model-unreachable': 'The model could not be reached',
  'model-timeout': 'The model took too long to answer',
  'model-stream-cut': 'The model broke off its answer',
  'model-incomplete': 'The model did not finish its answer',
  'model-rate-limit': 'The model is too busy just now',
  'model-refused': 'The model’s server refused the request',
  'model-window': 'This is too long for the model. Shorten it, or begin a new chat',
  'model-not-configured': 'This agent’s model is not set up. Tell an admin',
};

function Failure({ error }: { error?: RunError }): ReactNode {
  const title = CAUSES[error?.code ?? ''] ?? 'The agent could not answer';
  return (
    <Alert color="red" icon={<CircleAlert />} title={title} py="sm" style={{ overflowWrap: 'anywhere' }}>
      {error && sentence(error.message)}
    </Alert>
  );
}

function Pictures({ images }: { images: Image[] }): ReactNode {
  return (
    <Group gap="xs" align="start">
      {images.map(({ id }, index) => (
        <a key={id} href={urlOf(getImage, { id })} target="_blank" rel="noreferrer">
          <img className={classes.picture} src={urlOf(getImage, { id })} alt={`Picture ${index + 1} by the agent`} />
        </a>
      ))}
    </Group>
  );
}

interface Props {
  turn: ChatTurn;
  last: boolean;
  /** Puts a message back in the composer. Absent where there is none. */
  onEdit?: (text: string) => void;
}

export function EndedAnswer({ turn: { run: id, status, input, output }, last, onEdit }: Props): ReactNode {
  const { ref, inViewport } = useInViewport();
  // A long chat reads only the runs that are looked at, and each of them once.
  const {
    data: run,
    error,
    refetch,
  } = useQuery({
    queryKey: ['endedTurn', id],
    queryFn: ({ signal }) => call(getRun, { id }, signal),
    enabled: input !== null && (last || inViewport),
    staleTime: 'static',
  });
  const retry = useCommand(retryRun);
  const { copy, copied } = useClipboard();
  if (input === null) return <Text c="dimmed">This message and its answer are no longer available.</Text>;
  return (
    <Stack ref={ref} gap="xs">
      {status === 'failed' && <Failure error={run?.error} />}
      {status === 'cancelled' && <Text c="dimmed">Stopped before it had answered.</Text>}
      {output && <Markdown text={output} />}
      {output === '' && run?.images.length === 0 && <Text c="dimmed">The agent finished with nothing to say.</Text>}
      {run && run.images.length > 0 && <Pictures images={run.images} />}
      {run && run.sources.length > 0 && status === 'completed' && (
        <Stack gap={4} mt={4}>
          <Text size="xs" c="dimmed" fw={500} aria-hidden>
            Sources
          </Text>
          <SourceList sources={run.sources} />
        </Stack>
      )}
      <ProblemAlert error={error} retry={refetch} />
      <Group gap="xs">
        {last && onEdit && status === 'failed' && (
          <Button size="xs" loading={retry.isPending} onClick={() => retry.mutate({ id })}>
            Try again
          </Button>
        )}
        {last && onEdit && status !== 'completed' && (
          <Button size="xs" variant="default" onClick={() => onEdit(input)}>
            Edit and send again
          </Button>
        )}
        {output && (
          <IconButton
            size="sm"
            label={copied ? 'Copied' : 'Copy the answer'}
            icon={copied ? Check : Copy}
            onClick={() => copy(output)}
          />
        )}
        <RunLink run={id} />
        {run?.models.includes('offline') && (
          <Text size="xs" c="dimmed">
            · No model is set up, so the built-in offline one answered
          </Text>
        )}
      </Group>
    </Stack>
  );
}
