import { Alert, Box, Button, Group, Loader, Text } from '@mantine/core';
import { Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { getRunGraph, listTasks } from '#contract/execution';
import { useRead } from '../api/hooks';
import { hasCode } from '../api/problem';
import { path } from '../ui/paths';
import { ProblemAlert } from '../ui/problem-alert';
import { useLiveTurn } from './live-turn';
import { Markdown } from './markdown';
import { RunLink } from './run-link';

function Waiting({ run }: { run: string }): ReactNode {
  const own = useRead(listTasks, { run }).data?.items ?? [];
  return (
    <>
      <Alert color="yellow" role="status" icon={<Hourglass />} py="sm">
        {own.length > 0 ? 'This waits for your decision.' : 'This waits for a person to decide.'} You can leave and come
        back: the answer will be here.
        {own.length > 0 && (
          <Group gap="xs" mt="xs">
            {own.map(({ id, label, node }) => (
              <Button key={id} component={Link} to={path`/tasks/${id}`} size="xs" variant="default">
                Open the task “{label ?? node}”
              </Button>
            ))}
          </Group>
        )}
      </Alert>
      <RunLink run={run} />
    </>
  );
}

export function LiveAnswer({ run }: { run: string }): ReactNode {
  const { doing, waits, reply, error } = useLiveTurn(run);
  const graph = useRead(getRunGraph, { id: run }, { enabled: reply?.sure === false, staleTime: Infinity }).data;
  // What a decision says is meant for the engine.
  const readable =
    reply?.sure === true || graph?.nodes.some(({ id, type }) => id === reply?.node && type !== 'ai-decision');
  const lost = hasCode(error, 'unreachable') || error instanceof TypeError;
  if (waits > 0 && !error) return <Waiting run={run} />;
  return (
    <>
      {reply && readable && (
        <Box c={reply.sure ? undefined : 'dimmed'} aria-live="off">
          <Markdown text={reply.text} />
        </Box>
      )}
      {!lost && <ProblemAlert error={error} />}
      <Group gap="xs" role="status">
        <Loader type="dots" size="sm" />
        <Text size="xs" c="dimmed">
          {lost ? 'The connection is lost. Trying again' : reply?.sure ? 'Writing' : doing}
        </Text>
      </Group>
    </>
  );
}
