import { Button, Group, Stack, Text, Textarea } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { reassignTask, type TaskView } from '#contract/execution';
import { useCommand } from '../api/hooks';
import { fieldErrors } from '../api/problem';
import { ProblemAlert } from '../ui/problem-alert';
import { RolesInput } from '../ui/roles-input';
import { UsersInput } from '../ui/users-input';
import { assigneesOf } from './standing';

export function ReassignForm({ task, onCancel }: { task: TaskView; onCancel: () => void }): ReactNode {
  const form = useForm({ initialValues: { roles: [] as string[], users: [] as string[], comment: '' } });
  const navigate = useNavigate();
  const reassign = useCommand(reassignTask, {
    done: 'Task reassigned',
    // Whoever gave it away may no longer be allowed to read it.
    onSuccess: () => navigate('/tasks'),
    onError: (error) => form.setErrors(fieldErrors(error)),
  });
  return (
    <form onSubmit={form.onSubmit((values) => reassign.mutate({ id: task.id, ...values }))}>
      <Stack>
        <Text c="dimmed">Those you name take the place of {assigneesOf(task)}.</Text>
        <UsersInput label="Users" {...form.getInputProps('users')} />
        <RolesInput label="Roles" {...form.getInputProps('roles')} />
        <Textarea label="Comment" autosize minRows={2} {...form.getInputProps('comment')} />
        {Object.keys(fieldErrors(reassign.error)).length === 0 && <ProblemAlert error={reassign.error} />}
        <Group justify="end" gap="xs">
          <Button variant="default" onClick={onCancel}>
            Cancel
          </Button>
          <Button type="submit" loading={reassign.isPending}>
            Reassign
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
