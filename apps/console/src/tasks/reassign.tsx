import { Text, Textarea } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { reassignTask, type TaskView } from '#contract/execution';
import { FormDialog } from '../forms/form-dialog';
import { RolesInput } from '../ui/roles-input';
import { UsersInput } from '../ui/users-input';
import { assigneesOf } from './standing';

export function ReassignDialog({ task, onClose }: { task: TaskView; onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  return (
    <FormDialog
      title="Reassign this task"
      operation={reassignTask}
      initial={{ roles: [] as string[], users: [] as string[], comment: '' }}
      input={(values) => ({ id: task.id, ...values })}
      action="Reassign"
      done="Task reassigned"
      // Whoever gave it away may no longer be allowed to read it.
      onSaved={() => void navigate('/tasks')}
      onClose={onClose}
    >
      {({ getInputProps }) => (
        <>
          <Text c="dimmed">Those you name take the place of {assigneesOf(task)}.</Text>
          <UsersInput label="Users" {...getInputProps('users')} />
          <RolesInput label="Roles" {...getInputProps('roles')} />
          <Textarea label="Comment" autosize minRows={2} {...getInputProps('comment')} />
        </>
      )}
    </FormDialog>
  );
}
