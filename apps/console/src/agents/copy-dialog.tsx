import { Button, Group, Modal, Stack, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { copyAgent, type Agent } from '#contract/agents';
import { useCommand } from '../api/hooks';
import { path } from '../ui/paths';
import { ProblemAlert } from '../ui/problem-alert';
import { codeFrom } from './code-from';

function CopyForm({ original, onClose }: { original: Agent; onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  const title = `${original.title} copy`;
  const form = useForm({ initialValues: { title, code: codeFrom(title) } });
  const copy = useCommand(copyAgent, {
    done: 'The agent is copied',
    onSuccess: ({ code }) => {
      onClose();
      return navigate(path`/agents/${code}`);
    },
    onError: () => undefined,
  });
  return (
    <form
      onSubmit={form.onSubmit((values) =>
        copy.mutate({ source: original.code, title: values.title, code: values.code.trim() }),
      )}
    >
      <Stack>
        <Text c="dimmed">The copy has the same settings and workflow, and is yours to change.</Text>
        <TextInput label="Title" required data-autofocus {...form.getInputProps('title')} />
        <TextInput label="Code" required {...form.getInputProps('code')} />
        <ProblemAlert error={copy.error} />
        <Group justify="end">
          <Button type="submit" loading={copy.isPending}>
            Copy agent
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

export function CopyDialog({ original, onClose }: { original: Agent | undefined; onClose: () => void }): ReactNode {
  return (
    <Modal opened={original !== undefined} onClose={onClose} title="Copy an agent">
      {original && <CopyForm original={original} onClose={onClose} />}
    </Modal>
  );
}
