import { Anchor, Badge, Button, Group, Text } from '@mantine/core';
import { Plus, Trash2, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { listAgents } from '#contract/agents';
import { deleteWorkflow, listWorkflows, putDraft, type WorkflowSummary } from '#contract/workflows';
import { useCommand, useList } from '../api/hooks';
import { useMay } from '../api/session';
import { Dialog } from '../forms/dialog';
import { useParameter } from '../ui/address';
import { confirm } from '../ui/confirm';
import { Empty } from '../ui/empty';
import { IconButton } from '../ui/icon-button';
import { ListTable, type Column } from '../ui/list-table';
import { Page } from '../ui/page';
import { path } from '../ui/paths';
import { Time } from '../ui/time';
import { NewWorkflow } from './new-workflow';

export function WorkflowList(): ReactNode {
  const mayWrite = useMay()(putDraft);
  const [making, make] = useParameter('new');
  const all = useList(listWorkflows, {}, { all: true });
  const list = { ...all, data: all.data?.toSorted((a, b) => Number(a.builtIn) - Number(b.builtIn)) };
  const { data: agents } = useList(listAgents, {}, { all: true });
  const titles = new Map(agents?.map(({ code, title }) => [code, title]));
  const remove = useCommand(deleteWorkflow, { done: 'The workflow is deleted' });
  const ask = (code: string): void =>
    confirm({
      title: 'Delete this workflow?',
      text: `"${code}" goes, with its versions and its draft. Its runs stay.`,
      action: 'Delete workflow',
      onConfirm: () => remove.mutate({ code }),
    });
  const columns: Column<WorkflowSummary>[] = [
    {
      title: 'Workflow',
      cell: ({ code }) => (
        <Anchor component={Link} to={path`/workflows/${code}`} fw={500}>
          {code}
        </Anchor>
      ),
    },
    {
      title: 'Agent',
      cell: ({ code }) =>
        titles.has(code) ? (
          <Anchor component={Link} to={path`/agents/${code}`} c="inherit">
            {titles.get(code)}
          </Anchor>
        ) : (
          <Text c="dimmed">None</Text>
        ),
    },
    {
      title: 'State',
      cell: ({ version, hasDraft, builtIn }) => (
        <Group gap={6}>
          {version !== null && <Badge color="green">Version {version}</Badge>}
          {hasDraft && <Badge color="yellow">Draft</Badge>}
          {builtIn && <Badge color="gray">Built in</Badge>}
        </Group>
      ),
    },
    { title: 'Changed', cell: ({ updatedAt, builtIn }) => !builtIn && <Time at={updatedAt} /> },
    {
      title: 'Actions',
      untitled: true,
      width: 60,
      cell: ({ code }) =>
        mayWrite &&
        agents &&
        !titles.has(code) && <IconButton label={`Delete ${code}`} icon={Trash2} onClick={() => ask(code)} />,
    },
  ];
  const create = mayWrite && (
    <Button leftSection={<Plus />} onClick={() => make('workflow')}>
      New workflow
    </Button>
  );
  return (
    <Page
      title="Workflows"
      description="Each agent has one. One without an agent is started by the API or by a trigger."
      actions={create}
    >
      <ListTable
        label="Workflows"
        {...{ list, columns }}
        keyOf={({ code }) => code}
        empty={
          <Empty icon={Workflow} title="No workflows yet" action={create}>
            Draw one, or import a file.
          </Empty>
        }
      />
      {mayWrite && making !== null && (
        <Dialog title="New workflow" onClose={() => make(null)}>
          <NewWorkflow />
        </Dialog>
      )}
    </Page>
  );
}
