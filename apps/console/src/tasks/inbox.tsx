import { Anchor, Tabs, Text } from '@mantine/core';
import { Bell, Inbox as InboxIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { listAuditLog, listNotifications, listTasks, type Notification, type TaskView } from '#contract/execution';
import { useList } from '../api/hooks';
import { useMay } from '../api/session';
import { Empty } from '../ui/empty';
import { ListTable, type Column } from '../ui/list-table';
import { Page } from '../ui/page';
import { path } from '../ui/paths';
import { Time } from '../ui/time';
import { assigneesOf, Due, titleOf } from './standing';

const TASK_COLUMNS: Column<TaskView>[] = [
  {
    title: 'Task',
    cell: (task) => (
      <>
        <Anchor component={Link} to={path`/tasks/${task.id}`} fw={500}>
          {titleOf(task)}
        </Anchor>
        <Text size="xs" c="dimmed" lineClamp={1}>
          {task.instructions ?? task.workflow}
        </Text>
      </>
    ),
  },
  { title: 'From', width: 120, cell: ({ initiator }) => initiator },
  {
    title: 'Assigned to',
    width: 170,
    cell: (task) => (task.claimedBy === null ? assigneesOf(task) : `Claimed by ${task.claimedBy}`),
  },
  { title: 'Opened', width: 160, cell: ({ createdAt }) => <Time at={createdAt} /> },
  { title: 'Due', width: 160, cell: (task) => <Due task={task} /> },
];

function Tasks({ all }: { all: boolean }): ReactNode {
  const list = useList(listTasks, { all });
  const empty = (
    <Empty icon={InboxIcon} title={all ? 'No task is open' : 'Nothing waits for you'}>
      When an agent needs a person to review or approve something, the task appears here.
    </Empty>
  );
  return <ListTable label="Tasks" list={list} keyOf={({ id }) => id} columns={TASK_COLUMNS} empty={empty} />;
}

const NOTIFICATION_COLUMNS: Column<Notification>[] = [
  {
    title: 'Notification',
    cell: ({ subject, text, task }) => (
      <>
        <Text fw={500}>
          {task === null ? (
            subject
          ) : (
            <Anchor component={Link} to={path`/tasks/${task}`} inherit>
              {subject}
            </Anchor>
          )}
        </Text>
        <Text style={{ whiteSpace: 'pre-wrap' }}>{text}</Text>
      </>
    ),
  },
  { title: 'Sent', width: 180, cell: ({ at }) => <Time at={at} /> },
];

function Notifications(): ReactNode {
  const list = useList(listNotifications, { limit: 50 });
  const empty = (
    <Empty icon={Bell} title="No notifications">
      What workflows send to you, or to one of your roles, appears here.
    </Empty>
  );
  return (
    <ListTable label="Notifications" list={list} keyOf={({ id }) => id} columns={NOTIFICATION_COLUMNS} empty={empty} />
  );
}

export function Inbox(): ReactNode {
  const [params, setParams] = useSearchParams();
  const overseer = useMay()(listAuditLog);
  const asked = params.get('tab');
  const tab = asked === 'notifications' || (asked === 'everyone' && overseer) ? asked : 'mine';
  return (
    <Page title="Tasks" description="Decisions that agents and workflows wait for.">
      <Tabs value={tab} onChange={(next) => setParams(next && next !== 'mine' ? { tab: next } : {})}>
        <Tabs.List mb="md">
          <Tabs.Tab value="mine">Yours</Tabs.Tab>
          {overseer && <Tabs.Tab value="everyone">Everyone’s</Tabs.Tab>}
          <Tabs.Tab value="notifications">Notifications</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value={tab}>
          {tab === 'notifications' ? <Notifications /> : <Tasks all={tab === 'everyone'} />}
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
