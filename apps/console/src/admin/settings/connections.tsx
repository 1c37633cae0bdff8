import { SimpleGrid, Switch, TagsInput, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import {
  deleteHub,
  deleteSite,
  getAllowedHosts,
  getHub,
  getOwnAddress,
  getSite,
  listIssuers,
  putAllowedHosts,
  putHub,
  putSite,
  type AllowedHosts,
  type Hub,
  type Site,
} from '#contract/identity';
import { useRead } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Copyable } from '../../forms/copyable';
import { DangerButton } from '../../forms/danger-button';
import { FormDialog, matching, type Editing } from '../../forms/form-dialog';
import { Setting } from '../../forms/setting';
import { Names } from '../../ui/cells';
import { Facts } from '../../ui/facts';
import { Loaded } from '../../ui/loaded';
import { Panel } from '../../ui/panel';
import { Issuers } from './issuers';

function SiteDialog({ item, onClose }: Editing<Site>): ReactNode {
  const initial = { url: item?.url ?? '', ...matching(item) };
  return (
    <FormDialog
      title="Liferay site"
      operation={putSite}
      initial={initial}
      input={(values) => values}
      done="Site connected"
      onClose={onClose}
    >
      {(form) => (
        <TextInput
          label="Address"
          placeholder="https://portal.example.com"
          required
          data-autofocus
          {...form.getInputProps('url')}
        />
      )}
    </FormDialog>
  );
}

function HubDialog({ item, onClose }: Editing<Hub>): ReactNode {
  const initial = { url: item?.url ?? '', tenant: item?.tenant ?? '', ...matching(item) };
  return (
    <FormDialog
      title="Hub"
      operation={putHub}
      initial={initial}
      input={(values) => values}
      done="Hub connected"
      onClose={onClose}
    >
      {(form) => (
        <>
          <TextInput
            label="Address"
            placeholder="https://hub.example.com"
            required
            data-autofocus
            {...form.getInputProps('url')}
          />
          <TextInput
            label="Tenant id"
            description="The hub's admin finds both under Connections, in This tenant"
            required
            {...form.getInputProps('tenant')}
          />
        </>
      )}
    </FormDialog>
  );
}

function HostsDialog({ item, onClose }: Editing<AllowedHosts>): ReactNode {
  return (
    <FormDialog
      title="Allowed hosts"
      operation={putAllowedHosts}
      initial={{ listed: Boolean(item?.hosts), hosts: item?.hosts ?? [], ...matching(item) }}
      input={({ listed, hosts, ifMatch }) => ({ hosts: listed ? hosts : null, ifMatch })}
      done="Allowed hosts saved"
      onClose={onClose}
    >
      {(form) => (
        <>
          <Switch label="Allow only the hosts that I list" {...form.getInputProps('listed', { type: 'checkbox' })} />
          {form.values.listed && (
            <TagsInput
              label="Hosts"
              description="Such as api.example.com, api.example.com:8443 or *.example.com"
              placeholder="Type a host, then Enter"
              {...form.getInputProps('hosts')}
            />
          )}
        </>
      )}
    </FormDialog>
  );
}

function OwnAddress(): ReactNode {
  return (
    <Panel
      title="This tenant"
      description="What another installation needs to use it as a hub, or to trust it as an issuer."
    >
      <Loaded query={useRead(getOwnAddress, {})}>
        {({ url, tenant, issuer, jwksUrl }) => (
          <SimpleGrid cols={{ base: 1, md: 2 }}>
            <Copyable label="Address" value={url} />
            <Copyable label="Tenant id" value={tenant} />
            <Copyable label="Issuer" value={issuer} />
            <Copyable label="JWKS URL" value={jwksUrl} />
          </SimpleGrid>
        )}
      </Loaded>
    </Panel>
  );
}

export function Connections(): ReactNode {
  const may = useMay();
  return (
    <>
      <Setting
        title="Liferay site"
        description="A connected site is searched in the library's place."
        read={getSite}
        input={{}}
        write={putSite}
        dialog={SiteDialog}
        unset={{ text: 'No site is connected.', action: 'Connect a site' }}
        actions={(site) => (
          <DangerButton
            operation={deleteSite}
            input={matching(site)}
            action="Disconnect site"
            text="Searches will go to the library again."
            done="Site disconnected"
          />
        )}
      >
        {({ url }) => <Facts of={{ Address: url }} />}
      </Setting>
      <Setting
        title="Hub"
        description="Another Runledger, on which Agent nodes then run their agents."
        read={getHub}
        input={{}}
        write={putHub}
        dialog={HubDialog}
        unset={{ text: 'No hub is connected.', action: 'Connect a hub' }}
        actions={(hub) => (
          <DangerButton
            operation={deleteHub}
            input={matching(hub)}
            action="Disconnect hub"
            text="Agent nodes will run this tenant's own agents again."
            done="Hub disconnected"
          />
        )}
      >
        {({ url, tenant }) => <Facts of={{ Address: url, 'Tenant id': tenant }} />}
      </Setting>
      <Setting
        title="Allowed hosts"
        description="Where workflows and crawls may call."
        read={getAllowedHosts}
        input={{}}
        write={putAllowedHosts}
        dialog={HostsDialog}
      >
        {({ hosts }) => <Names of={hosts} none={hosts ? 'No host at all.' : 'All that the operator allows.'} />}
      </Setting>
      {may(listIssuers) && <Issuers />}
      <OwnAddress />
    </>
  );
}
