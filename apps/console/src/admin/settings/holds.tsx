import { Button, Group, Text, TextInput } from '@mantine/core';
import { Plus, Scale } from 'lucide-react';
import type { ReactNode } from 'react';
import { listHolds, placeHold, releaseHold, type Hold } from '#contract/execution';
import { useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { FormDialog } from '../../forms/form-dialog';
import { REASON_RULE, ReasonInput } from '../../forms/reason-input';
import { useParameter } from '../../ui/address';
import { Names, State } from '../../ui/cells';
import { Empty } from '../../ui/empty';
import { ListTable } from '../../ui/list-table';
import { Panel } from '../../ui/panel';
import { Time } from '../../ui/time';

function HoldDialog({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <FormDialog
      title="New legal hold"
      operation={placeHold}
      validate={REASON_RULE}
      initial={{ reason: '', agent: '', user: '', run: '', from: '', to: '' }}
      input={({ reason, ...filters }) => ({
        reason,
        ...Object.fromEntries(Object.entries(filters).filter(([, value]) => value !== '')),
      })}
      action="Place hold"
      done="Hold placed"
      onClose={onClose}
    >
      {({ getInputProps }) => (
        <>
          <ReasonInput {...getInputProps('reason')} />
          <Text>It holds the runs that match all that you give below. Give nothing to hold every run.</Text>
          <Group grow align="start">
            <TextInput label="Agent's code" {...getInputProps('agent')} />
            <TextInput label="User's code" {...getInputProps('user')} />
          </Group>
          <Group grow align="start">
            <TextInput type="date" label="Started from" {...getInputProps('from')} />
            <TextInput type="date" label="Started until" {...getInputProps('to')} />
          </Group>
          <TextInput label="Run's id" {...getInputProps('run')} />
        </>
      )}
    </FormDialog>
  );
}

export function Holds(): ReactNode {
  const writes = useMay()(placeHold);
  const [making, make] = useParameter('new');
  const [released, release] = useParameter('release');
  const add = writes && (
    <Button leftSection={<Plus />} onClick={() => make('hold')}>
      New legal hold
    </Button>
  );
  const terms = ({ selection, labelNames }: Hold): ReactNode => (
    <Names
      of={Object.entries({ ...(labelNames.length > 0 && { label: labelNames }), ...selection }).map(
        ([name, value]) => `${name}: ${String(value)}`,
      )}
      none="Every run"
    />
  );
  const releaseButton = ({ id, active, reason }: Hold): ReactNode =>
    writes &&
    active && (
      <Button
        variant="subtle"
        size="compact-sm"
        miw="max-content"
        aria-label={`Release ${reason}`}
        onClick={() => release(id)}
      >
        Release
      </Button>
    );
  return (
    <Panel
      title="Legal holds"
      description="They keep runs from erasure and retention, also later runs that match."
      actions={add}
    >
      <ListTable
        label="Legal holds"
        list={useList(listHolds, {})}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Reason', cell: ({ reason }) => reason },
          { title: 'Holds', cell: terms },
          { title: 'Placed', cell: ({ createdAt }) => <Time at={createdAt} /> },
          {
            title: 'Status',
            cell: ({ active }) => <State color={active ? 'yellow' : 'gray'}>{active ? 'In force' : 'Released'}</State>,
          },
          { title: 'Actions', untitled: true, cell: releaseButton },
        ]}
        empty={
          <Empty icon={Scale} title="No legal holds">
            An admin places one when runs may be needed as evidence.
          </Empty>
        }
      />
      {writes && making === 'hold' && <HoldDialog onClose={() => make(null)} />}
      {writes && released && (
        <FormDialog
          title="Release this hold?"
          operation={releaseHold}
          validate={REASON_RULE}
          initial={{ reason: '' }}
          input={({ reason }) => ({ id: released, reason })}
          action="Release hold"
          danger
          done="Hold released"
          onClose={() => release(null)}
        >
          {(form) => <ReasonInput {...form.getInputProps('reason')} />}
        </FormDialog>
      )}
    </Panel>
  );
}
