import { Button, MultiSelect, Select, TextInput } from '@mantine/core';
import { KeyRound, Plus, Trash2, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { issueKey, KeyPermission, listKeys, revokeKey, type Key } from '#contract/identity';
import { useList, type List } from '../../api/hooks';
import { useMay } from '../../api/session';
import { showOnce } from '../../forms/copyable';
import { DangerButton } from '../../forms/danger-button';
import { FormDialog } from '../../forms/form-dialog';
import { useParameter } from '../../ui/address';
import { Faint, Names, State, timeOrNever } from '../../ui/cells';
import { Empty } from '../../ui/empty';
import { ListTable } from '../../ui/list-table';
import { Panel } from '../../ui/panel';
import { Time } from '../../ui/time';

const DAY_MS = 24 * 60 * 60 * 1000;
const LIVES = [
  { value: '7', label: 'In 7 days' },
  { value: '30', label: 'In 30 days' },
  { value: '90', label: 'In 90 days' },
  { value: '365', label: 'In a year' },
  { value: 'chosen', label: 'At a time that I choose' },
  { value: 'never', label: 'Never, unless my own key does' },
];

function expiryOf(life: string, chosen: string): string | null {
  if (life === 'never') return null;
  return new Date(life === 'chosen' ? chosen : Date.now() + Number(life) * DAY_MS).toISOString();
}

function KeyDialog({ code, onClose }: { code: string; onClose: () => void }): ReactNode {
  return (
    <FormDialog
      title={`New key for ${code}`}
      operation={issueKey}
      initial={{ name: '', life: '90', expiresAt: '', permissions: [] as KeyPermission[] }}
      input={({ name, life, expiresAt, permissions }) => ({
        code,
        name,
        expiresAt: expiryOf(life, expiresAt),
        permissions: permissions.length > 0 ? permissions : null,
      })}
      action="Make key"
      onSaved={({ key }) => showOnce('The new key', { Key: key })}
      onClose={onClose}
    >
      {(form) => (
        <>
          <TextInput
            label="Name"
            description="What it is for"
            required
            data-autofocus
            {...form.getInputProps('name')}
          />
          <Select label="Expires" data={LIVES} allowDeselect={false} {...form.getInputProps('life')} />
          {form.values.life === 'chosen' && (
            <TextInput
              type="datetime-local"
              label="Time"
              max="9999-01-01T00:00"
              required
              {...form.getInputProps('expiresAt')}
            />
          )}
          <MultiSelect
            label="Permissions"
            description="Choose some to narrow the key. It never has more than its user's roles give"
            placeholder={form.values.permissions.length > 0 ? undefined : "All of the user's"}
            data={KeyPermission.options.toSorted()}
            searchable
            {...form.getInputProps('permissions')}
          />
        </>
      )}
    </FormDialog>
  );
}

export const revoking = ({
  name,
}: Key): Record<'action' | 'name' | 'text' | 'done', string> & { icon: LucideIcon } => ({
  icon: Trash2,
  action: 'Revoke key',
  name: name ?? 'with no name',
  text: 'It is refused from the next request on, and the sessions that it opened end.',
  done: 'Key revoked',
});

const expiry = ({ expiresAt }: Key): ReactNode =>
  expiresAt && Date.parse(expiresAt) < Date.now() ? <State color="gray">Expired</State> : timeOrNever(expiresAt);

interface Props {
  /** The user's. */
  code: string;
  list: List<Key>;
  revoke: (key: Key) => ReactNode;
}

export function KeysPanel({ code, list, revoke }: Props): ReactNode {
  const issues = useMay()(issueKey);
  const [making, make] = useParameter('new');
  const add = issues && (
    <Button leftSection={<Plus />} onClick={() => make('key')}>
      New key
    </Button>
  );
  return (
    <Panel title="Keys" description="For programs, the command line, and signing in here." actions={add}>
      <ListTable
        label="Keys"
        list={list}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Name', cell: ({ name }) => name ?? <Faint>No name</Faint> },
          { title: 'Permissions', cell: ({ permissions }) => <Names of={permissions} none="All of the user's" /> },
          { title: 'Made', cell: ({ createdAt }) => <Time at={createdAt} /> },
          { title: 'Expires', cell: expiry },
          { title: 'Last used', cell: ({ lastUsedAt }) => timeOrNever(lastUsedAt) },
          { title: 'Actions', untitled: true, cell: revoke },
        ]}
        empty={
          <Empty icon={KeyRound} title="No keys yet">
            {issues ? 'Make one for each program, so that each can be revoked by itself.' : 'An admin can make one.'}
          </Empty>
        }
      />
      {issues && making === 'key' && <KeyDialog code={code} onClose={() => make(null)} />}
    </Panel>
  );
}

export function Keys({ code }: { code: string }): ReactNode {
  return (
    <KeysPanel
      code={code}
      list={useList(listKeys, { code })}
      revoke={(key) => <DangerButton operation={revokeKey} input={{ code, id: key.id }} {...revoking(key)} />}
    />
  );
}
