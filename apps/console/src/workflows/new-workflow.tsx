import { Button, FileInput, Group, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { putDraft } from '#contract/workflows';
import { call } from '../api/client';
import { path } from '../ui/paths';
import { ProblemAlert } from '../ui/problem-alert';
import { readWorkflowFile, WORKFLOW_FILES } from './draft/read-file';
import { readServerCopy } from './draft/server-copy';

const START_TO_END = {
  nodes: [
    { id: 'start', type: 'start', label: 'Start' },
    { id: 'end', type: 'end', label: 'End' },
  ],
  transitions: [{ from: 'start', to: 'end' }],
};

export function NewWorkflow(): ReactNode {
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
