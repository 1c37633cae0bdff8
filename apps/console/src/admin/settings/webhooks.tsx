import { Button, Checkbox, MultiSelect, Switch, TagsInput, TextInput } from '@mantine/core';
import { Webhook as WebhookIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { listAgents } from '#contract/agents';
import { deleteWebhook, listWebhooks, putWebhook, rotateWebhookSecret, type Webhook } from '#contract/execution';
import { useList } from '../../api/hooks';
import { Collection } from '../../forms/collection';
import { CodeInput, FormDialog, matching, type Editing } from '../../forms/form-dialog';
import { useParameter } from '../../ui/address';
import { Names, State } from '../../ui/cells';
import { Deliveries } from './deliveries';
import { RenewSecret, showSecret } from './signing-secret';
import { onOrOff } from './triggers';

const ENDINGS = putWebhook.input.shape.statuses.parse(undefined);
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
