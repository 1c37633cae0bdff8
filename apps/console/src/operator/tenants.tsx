import { TextInput } from '@mantine/core';
import { Building2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { createTenant, listTenants, type Tenant } from '#contract/identity';
import { useList } from '../api/hooks';
import { Collection } from '../forms/collection';
import { showOnce } from '../forms/copyable';
import { CodeInput, FormDialog, type Editing } from '../forms/form-dialog';
import { State } from '../ui/cells';
import { Page } from '../ui/page';
import { path } from '../ui/paths';
import { Time } from '../ui/time';
import { Pause } from './pause';

export function standingOf({ deleting, suspended }: Tenant): ReactNode {
  if (deleting) return <State color="red">Being deleted</State>;
  return suspended ? <State color="yellow">Suspended</State> : <State color="green">Active</State>;
}

function TenantDialog({ onClose }: Editing<Tenant>): ReactNode {
  return (
    <FormDialog
      title="New tenant"
      operation={createTenant}
      initial={{ code: '', name: '' }}
      input={(values) => values}
      action="Create tenant"
      onSaved={({ name, adminKey }) => showOnce(`The admin's key of ${name}`, { Key: adminKey })}
      onClose={onClose}
    >
      {(form) => (
        <>
          <CodeInput of={undefined} description="What its people type to sign in" {...form.getInputProps('code')} />
          <TextInput label="Name" required {...form.getInputProps('name')} />
        </>
      )}
    </FormDialog>
  );
}

export function Tenants(): ReactNode {
  return (
    <Page title="This installation">
      <Pause />
      <Collection
        title="Tenants"
        noun="tenant"
        description="Each has its own users, agents, content and ledger."
        icon={Building2}
        empty="Create one, and give its admin the key that you are shown."
        list={useList(listTenants, {}, { all: true })}
        columns={[
          { title: 'Name', cell: ({ name }) => name },
          { title: 'Created', cell: ({ createdAt }) => <Time at={createdAt} /> },
          { title: 'Status', cell: standingOf },
        ]}
        create={createTenant}
        dialog={TenantDialog}
        pageOf={({ code }) => path`/operator/tenants/${code}`}
      />
    </Page>
  );
}
