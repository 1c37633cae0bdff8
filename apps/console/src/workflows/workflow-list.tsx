import { Anchor, Badge, Button, FileInput, Group, Modal, Stack, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useDisclosure } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { Plus, Trash2, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { listAgents } from '#contract/agents';
import { deleteWorkflow, listWorkflows, putDraft, type WorkflowSummary } from '#contract/workflows';
import { call } from '../api/client';
import { useCommand, useList } from '../api/hooks';
import { useMay } from '../api/session';
import { confirm } from '../ui/confirm';
import { Empty } from '../ui/empty';
import { IconButton } from '../ui/icon-button';
import { ListTable, type Column } from '../ui/list-table';
import { Page } from '../ui/page';
import { path } from '../ui/paths';
import { ProblemAlert } from '../ui/problem-alert';
import { Time } from '../ui/time';
import { readWorkflowFile, WORKFLOW_FILES } from './draft/read-file';
import { readServerCopy } from './draft/server-copy';

const START_TO_END = {
  nodes: [
    { id: 'start', type: 'start', label: 'Start' },
    { id: 'end', type: 'end', label: 'End' },
  ],
  transitions: [{ from: 'start', to: 'end' }],
};

function NewWorkflow(): ReactNode {
  const navigate = useNavigate();
  const form = useForm({ initialValues: { code: '', file: null as File | null } });
  const create = useMutation({
    mutationFn: async ({ code: typed, file }: typeof form.values) => {
      const code = typed.trim();
      if (await readServerCopy(code)) throw new Error(`There is a workflow "${code}" already. Choose another code`);
      const definition = JSON.stringify(file ? await readWorkflowFile(code, file) : START_TO_END);
      await call(putDraft, { code, definition, ifMatch: '0' });
      await navigate(path`/workflows/${code}`);
    },
  });
  return (
    <form onSubmit={form.onSubmit((values) => create.mutate(values))}>
      <Stack>
        <TextInput
          label="Code"
          description="Its name in the API. It cannot be changed later"
          required
          pattern=".*\S.*"
          data-autofocus
          {...form.getInputProps('code')}
        />
        <FileInput
          label="Start from a file"
          description="Runledger JSON, Liferay's XML or JSON, or a node graph"
          placeholder="None: Start → End"
          accept={WORKFLOW_FILES}
          clearable
          clearButtonProps={{ 'aria-label': 'No file' }}
          {...form.getInputProps('file')}
        />
        <ProblemAlert error={create.error} />
        <Group justify="end">
          <Button type="submit" loading={create.isPending}>
            Create workflow
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

export function WorkflowList(): ReactNode {
  const mayWrite = useMay()(putDraft);
  const [creating, dialog] = useDisclosure();
  const list = useList(listWorkflows, {});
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
    <Button leftSection={<Plus />} onClick={dialog.open}>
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
      <Modal opened={creating} onClose={dialog.close} title="New workflow">
        <NewWorkflow />
      </Modal>
    </Page>
  );
}
