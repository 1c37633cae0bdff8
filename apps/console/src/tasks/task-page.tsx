import { Alert, Anchor, Badge, Button, Grid, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { GitFork } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { claimTask, completeTask, getTask, listAuditLog, releaseTask, type TaskView } from '#contract/execution';
import { useCommand, useRead } from '../api/hooks';
import { useMay, useSession } from '../api/session';
import { Facts } from '../ui/facts';
import { asText } from '../ui/json';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { path } from '../ui/paths';
import { SourceList } from '../ui/source-list';
import { Time } from '../ui/time';
import { sentence } from '../ui/words';
import { Comments } from './comments';
import { DecisionForm, Outcome } from './decision';
import { ReassignDialog } from './reassign';
import { assigneesOf, Due, standingOf, titleOf } from './standing';

const BACK = { to: '/tasks', label: 'Tasks' };
const COLOURS = { open: 'yellow', completed: 'green', cancelled: 'gray' };

function Request({
  task: { instructions, variables, changedVariables, initiator, sources },
}: {
  task: TaskView;
}): ReactNode {
  const shown = Object.entries(variables);
  return (
    <Panel title="Request">
      {instructions && (
        <Text size="md" style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
          {instructions}
        </Text>
      )}
      {changedVariables.length > 0 && (
        <Alert color="yellow" icon={<GitFork />} py="sm">
          This is a fork of an earlier run, in which {initiator} changed: {changedVariables.join(', ')}.
        </Alert>
      )}
      {!instructions && shown.length === 0 && <Text c="dimmed">This task comes with no instructions or details.</Text>}
      {(shown.length > 0 || sources.length > 0) && (
        <Facts
          layout="stacked"
          of={[
            ...shown.map(([name, value]): [string, string] => [name, asText(value) || '(empty)']),
            ['Sources', sources.length > 0 && <SourceList sources={sources} />],
          ]}
        />
      )}
    </Panel>
  );
}

function Task({ task }: { task: TaskView }): ReactNode {
  const { user } = useSession();
  const may = useMay();
  const [reassigning, { open, close }] = useDisclosure();
  const claim = useCommand(claimTask);
  const release = useCommand(releaseTask);
  const { id, status } = task;
  const standing = standingOf(task, user);
  const live = status === 'open' && may(completeTask);

  const actions = live && (
    <>
      {standing.claim && (
        <Button variant="default" loading={claim.isPending} onClick={() => claim.mutate({ id })}>
          Claim
        </Button>
      )}
      {standing.release && (
        <Button variant="default" loading={release.isPending} onClick={() => release.mutate({ id })}>
          Release
        </Button>
      )}
      {standing.reassign && (
        <Button variant="default" onClick={open}>
          Reassign
        </Button>
      )}
    </>
  );
  const runLink = (task.initiator === user.code || may(listAuditLog)) && (
    <Anchor component={Link} to={path`/runs/${task.run}`}>
      Open the run
    </Anchor>
  );
  return (
    <Page
      title={titleOf(task)}
      back={BACK}
      badges={<Badge color={COLOURS[status]}>{sentence(status)}</Badge>}
      actions={actions}
    >
      <Grid>
        <Grid.Col span={{ base: 12, md: 8 }}>
          <Stack>
            <Request task={task} />
            {status !== 'open' && <Outcome task={task} />}
            {status === 'open' && standing.obstacle && (
              <Panel title="Waiting for a decision" description={standing.obstacle} />
            )}
            {live && !standing.obstacle && <DecisionForm task={task} />}
          </Stack>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Stack>
            <Panel title="About">
              <Facts
                layout="stacked"
                of={[
                  ['From', task.initiator],
                  [task.agent === null ? 'Workflow' : 'Agent', task.workflow],
                  ['Assigned to', assigneesOf(task)],
                  ['Claimed by', task.claimedBy],
                  ['Opened', <Time at={task.createdAt} />],
                  ['Due', task.dueAt && <Due task={task} />],
                ]}
              />
              {runLink}
            </Panel>
            <Comments task={task} writable={live && standing.comment} />
          </Stack>
        </Grid.Col>
      </Grid>
      {reassigning && <ReassignDialog task={task} onClose={close} />}
    </Page>
  );
}

export function TaskPage(): ReactNode {
  const { id = '' } = useParams();
  const task = useRead(getTask, { id });
  if (task.data) return <Task key={id} task={task.data} />;
  return (
    <Page title="Task" back={BACK}>
      <Loaded query={task}>{() => null}</Loaded>
    </Page>
  );
}
