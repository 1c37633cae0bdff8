import { Anchor, Button, Stack } from '@mantine/core';
import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { listDeliveries, redeliverWebhook, type Delivery } from '#contract/execution';
import { useCommand, useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Dialog } from '../../forms/dialog';
import { State, timeOrNever } from '../../ui/cells';
import { Empty } from '../../ui/empty';
import { ListTable } from '../../ui/list-table';
import { path } from '../../ui/paths';
import { sentence } from '../../ui/words';

const COLOURS = { pending: 'yellow', delivered: 'green', failed: 'red' };

export function Deliveries({ code, onClose }: { code: string; onClose: () => void }): ReactNode {
  const list = useList(listDeliveries, { code });
  const again = useCommand(redeliverWebhook, { done: 'They will be sent again' });
  const mayResend = useMay()(redeliverWebhook) && list.data?.some(({ status }) => status === 'failed');
  const run = ({ run: id }: Delivery): ReactNode => (
    <Anchor component={Link} to={path`/runs/${id}`} ff="monospace" style={{ whiteSpace: 'nowrap' }}>
      {id.slice(-8)}
    </Anchor>
  );
  return (
    <Dialog title={`Deliveries of ${code}`} wide onClose={onClose}>
      <Stack>
        <ListTable
          label="Deliveries"
          list={list}
          keyOf={({ id }) => id}
          columns={[
            { title: 'Run', cell: run },
            { title: 'Status', cell: ({ status }) => <State color={COLOURS[status]}>{sentence(status)}</State> },
            { title: 'Tries', right: true, cell: ({ tries }) => tries },
            { title: 'Last try', cell: ({ triedAt }) => timeOrNever(triedAt) },
            { title: 'Answer', cell: ({ error, responseStatus }) => error ?? responseStatus },
          ]}
          empty={
            <Empty icon={Send} title="Nothing has been sent yet">
              The next run that ends and matches will show here.
            </Empty>
          }
        />
        {mayResend && (
          <Button ml="auto" loading={again.isPending} onClick={() => again.mutate({ code })}>
            Send the failed ones again
          </Button>
        )}
      </Stack>
    </Dialog>
  );
}
