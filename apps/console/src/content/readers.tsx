import { Group, Radio, SimpleGrid, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { Session } from '#contract/identity';
import type { Readers } from '#contract/retrieval';
import { useSession } from '../api/session';
import { RolesInput } from '../ui/roles-input';
import { UsersInput } from '../ui/users-input';

export function readersInWords(readers: Readers): string {
  if (readers === 'everyone') return 'Everyone';
  const { roles = [], users = [] } = readers;
  const list = (noun: string, names: string[]): string[] =>
    names.length === 0 ? [] : [`${noun}${names.length > 1 ? 's' : ''} ${names.join(', ')}`];
  return [...list('Role', roles), ...list('User', users)].join(' · ') || 'Nobody';
}

export const isReader = ({ code, roles }: Session['user'], readers: Readers): boolean =>
  readers === 'everyone' || (readers.users ?? []).includes(code) || roles.some((role) => readers.roles?.includes(role));

export const requireReaders = (readers: Readers | null): string | null => (readers ? null : 'Choose who may read this');

interface Props {
  /** Null until the user has chosen: there is no safe default. */
  value?: Readers | null;
  onChange: (readers: Readers) => void;
  error?: ReactNode;
}

export function ReadersInput({ value = null, onChange, error }: Props): ReactNode {
  const { user } = useSession();
  const some = value === 'everyone' ? null : value;
  const [kept, setKept] = useState(some ?? {});
  const { roles = [], users = [] } = some ?? {};
  const choose = (next: typeof kept): void => {
    setKept(next);
    onChange(next);
  };
  return (
    <Stack gap="xs">
      <Radio.Group
        label="Readers"
        description="Only they find it, in a search or through an agent"
        withAsterisk
        error={error}
        value={value === 'everyone' ? value : some ? 'some' : ''}
        onChange={(kind) => onChange(kind === 'everyone' ? kind : kept)}
      >
        <Group mt="xs" mb={error ? 6 : 0}>
          <Radio value="everyone" label="Everyone" />
          <Radio value="some" label="Certain roles and users" />
        </Group>
      </Radio.Group>
      {some && (
        <>
          <SimpleGrid cols={{ base: 1, xs: 2 }}>
            <RolesInput label="Roles" value={roles} onChange={(next) => choose({ roles: next, users })} />
            <UsersInput label="Users" value={users} onChange={(next) => choose({ roles, users: next })} />
          </SimpleGrid>
          {!isReader(user, some) && (
            <Text size="xs" c="dimmed">
              {roles.length + users.length === 0
                ? 'As it stands nobody is a reader'
                : 'You are not among these readers'}
              , so you will not{' '}
              {user.roles.includes('admin') ? 'find it in a search' : 'be able to find, open or change it'}.
            </Text>
          )}
        </>
      )}
    </Stack>
  );
}
