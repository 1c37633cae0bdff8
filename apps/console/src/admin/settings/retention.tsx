import { Button, Group, NumberInput, Text, TextInput } from '@mantine/core';
import { Plus, Scale } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  getRetention,
  listHolds,
  placeHold,
  putRetention,
  releaseHold,
  type Hold,
  type Retention as Period,
} from '#contract/execution';
import { useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Empty } from '../../ui/empty';
import { ListTable } from '../../ui/list-table';
import { Panel } from '../../ui/panel';
import { Time } from '../../ui/time';
import { useParameter } from '../forms/filters';
import { Names, State } from '../forms/facts';
import { FormDialog, matching, numberOrNull, numeric, type Editing } from '../forms/form-dialog';
import { Setting } from '../forms/setting';

const REASON = {
  label: 'Reason',
  description: 'It stays in the audit log for good, so name no person',
  required: true,
};

function PeriodDialog({ item, onClose }: Editing<Period>): ReactNode {
  return (
    <FormDialog
      title="Retention"
      operation={putRetention}
      initial={{ days: numeric(item?.days), ...matching(item) }}
      input={({ days, ifMatch }) => ({ days: numberOrNull(days), ifMatch })}
      done="Retention saved"
      onClose={onClose}
    >
      {(form) => (
        <NumberInput
          label="Days to keep a run"
          description="Runs that are older already are erased too, and that cannot be undone. Empty keeps runs for ever"
          allowNegative={false}
          hideControls
          data-autofocus
          {...form.getInputProps('days')}
        />
      )}
    </FormDialog>
  );
}

function HoldDialog({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <FormDialog
      title="New legal hold"
      operation={placeHold}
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
          <TextInput {...REASON} data-autofocus {...getInputProps('reason')} />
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

function Holds(): ReactNode {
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
          initial={{ reason: '' }}
          input={({ reason }) => ({ id: released, reason })}
          action="Release hold"
          danger
          done="Hold released"
          onClose={() => release(null)}
        >
          {(form) => <TextInput {...REASON} data-autofocus {...form.getInputProps('reason')} />}
        </FormDialog>
      )}
    </Panel>
  );
}

export function Retention(): ReactNode {
  return (
    <>
      <Setting
        title="Retention"
        description="How long the content of runs is kept."
        read={getRetention}
        input={{}}
        write={putRetention}
        dialog={PeriodDialog}
      >
        {({ days }) => (
          <Text>
            {days === null
              ? 'Runs are kept for ever.'
              : `A run is erased ${days} ${days === 1 ? 'day' : 'days'} after it ended.`}
          </Text>
        )}
      </Setting>
      <Holds />
    </>
  );
}
