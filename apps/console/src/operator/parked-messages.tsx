import { Group, Text } from '@mantine/core';
import { CircleCheck, RotateCw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { listTenants } from '#contract/identity';
import { discardParked, listParked, retryParked, type ParkedMessage } from '#contract/platform';
import { useCommand, useList } from '../api/hooks';
import { DangerButton } from '../forms/danger-button';
import { Empty } from '../ui/empty';
import { IconButton } from '../ui/icon-button';
import { ListTable } from '../ui/list-table';
import { Page } from '../ui/page';
import { tell, tellError } from '../ui/tell';
import { Time } from '../ui/time';

function Choices({ id }: { id: string }): ReactNode {
  const retry = useCommand(retryParked, {
    onSuccess: ({ cause }) =>
      cause === null ? tell('The stream goes on') : tellError(`It is still held back: ${cause}`),
  });
  return (
    <Group gap={4} wrap="nowrap" justify="end">
      <IconButton label="Try again" icon={RotateCw} loading={retry.isPending} onClick={() => retry.mutate({ id })} />
      <DangerButton
        operation={discardParked}
        input={{ id }}
        icon={Trash2}
        action="Discard message"
        text="Its consumer never applies it, and the stream goes on without it."
        done="Message discarded"
      />
    </Group>
  );
}

const whatOf = ({ type, stream, seq, consumer }: ParkedMessage): ReactNode => (
  <>
    {type ?? 'No message'} for {consumer}
    <Text size="xs" c="dimmed">
      {stream}, number {seq}
    </Text>
  </>
);

export function ParkedMessages(): ReactNode {
  const tenants = useList(listTenants, {}, { all: true }).data;
  return (
    <Page
      title="Parked messages"
      description="Messages that a consumer could not apply. Each holds back the rest of its stream."
    >
      <ListTable
        label="Parked messages"
        list={useList(listParked, {})}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Parked', cell: ({ parkedAt }) => <Time at={parkedAt} /> },
          {
            title: 'Tenant',
            width: 150,
            cell: ({ tenant }) => tenants?.find(({ id }) => id === tenant)?.code ?? tenant,
          },
          { title: 'Message', cell: whatOf },
          { title: 'Cause', cell: ({ cause }) => cause },
          { title: 'Tries', right: true, cell: ({ attempts }) => attempts },
          { title: 'Actions', untitled: true, cell: ({ id }) => <Choices id={id} /> },
        ]}
        empty={
          <Empty icon={CircleCheck} title="No message is parked">
            There is nothing for you to do.
          </Empty>
        }
      />
    </Page>
  );
}
