import { Anchor, Button, Checkbox, MultiSelect, Stack, Switch, TagsInput, TextInput } from '@mantine/core';
import { Send, Webhook as WebhookIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { listAgents } from '#contract/agents';
import {
  deleteWebhook,
  listDeliveries,
  listWebhooks,
  putWebhook,
  redeliverWebhook,
  rotateWebhookSecret,
  type Delivery,
  type Webhook,
} from '#contract/execution';
import { useCommand, useList } from '../../api/hooks';
import { sentence } from '../../api/problem';
import { useMay } from '../../api/session';
import { Empty } from '../../ui/empty';
import { ListTable } from '../../ui/list-table';
import { path } from '../../ui/paths';
import { Collection } from '../forms/collection';
import { Dialog } from '../forms/dialog';
import { useParameter } from '../forms/filters';
import { Names, State, timeOrNever } from '../forms/facts';
import { CodeInput, FormDialog, matching, type Editing } from '../forms/form-dialog';
import { RenewSecret, showSecret } from './signing-secret';
import { onOrOff } from './triggers';

const ENDINGS = putWebhook.input.shape.statuses.parse(undefined);
const COLOURS = { pending: 'yellow', delivered: 'green', failed: 'red' };

function WebhookDialog({ item, onClose }: Editing<Webhook>): ReactNode {
  const known = useList(listAgents, {}, { all: true }).data?.map(({ code }) => code);
  const { code = '', url = '', agents, statuses = ENDINGS, includeOutput = false, active = true } = item ?? {};
  return (
    <FormDialog
      title={item ? `Webhook ${code}` : 'New webhook'}
      operation={putWebhook}
      initial={{ code, url, all: !agents, agents: agents ?? [], statuses, includeOutput, active, ...matching(item) }}
      input={({ all, ...values }) => ({ ...values, agents: all ? null : values.agents })}
      done="Webhook saved"
      onSaved={showSecret}
      onClose={onClose}
    >
      {({ values, getInputProps }) => (
        <>
          <CodeInput of={item} {...getInputProps('code')} />
          <TextInput label="Address" placeholder="https://example.com/hook" required {...getInputProps('url')} />
          <MultiSelect label="For runs that have" data={ENDINGS} {...getInputProps('statuses')} />
          <Checkbox label="Of all agents and workflows" {...getInputProps('all', { type: 'checkbox' })} />
          {!values.all && <TagsInput label="Agents and workflows" data={known} {...getInputProps('agents')} />}
          <Checkbox
            label="Also send the run's output, labels and error message"
            {...getInputProps('includeOutput', { type: 'checkbox' })}
          />
          <Switch label="Active" {...getInputProps('active', { type: 'checkbox' })} />
        </>
      )}
    </FormDialog>
  );
}

function Deliveries({ code, onClose }: { code: string; onClose: () => void }): ReactNode {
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

export function Webhooks(): ReactNode {
  const [shown, show] = useParameter('deliveries');
  return (
    <>
      <Collection
        title="Webhooks"
        noun="webhook"
        description="They tell another system that a run has ended, in a signed request."
        icon={WebhookIcon}
        empty="Add an address that should hear of finished or failed runs."
        list={useList(listWebhooks, {}, { all: true })}
        columns={[
          { title: 'Address', cell: ({ url }) => url },
          { title: 'Agents', cell: ({ agents }) => <Names of={agents} none={agents ? 'None' : 'All'} /> },
          { title: 'For runs that have', cell: ({ statuses }) => <Names of={statuses} /> },
          {
            title: 'Status',
            cell: (item) => (item.hasSecret ? onOrOff(item) : <State color="red">Needs a new secret</State>),
          },
        ]}
        create={putWebhook}
        dialog={WebhookDialog}
        actions={({ code }) => (
          <>
            <Button
              variant="subtle"
              size="compact-sm"
              miw="max-content"
              aria-label={`Deliveries of ${code}`}
              onClick={() => show(code)}
            >
              Deliveries
            </Button>
            <RenewSecret operation={rotateWebhookSecret} code={code} />
          </>
        )}
        remove={{ operation: deleteWebhook, text: 'Its deliveries go too, also those that have not been sent.' }}
      />
      {shown && <Deliveries code={shown} onClose={() => show(null)} />}
    </>
  );
}
