import { Button, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { deleteTenant, getTenant, recoverTenant, resumeTenant, suspendTenant } from '#contract/identity';
import { useCommand, useRead } from '../api/hooks';
import { showOnce } from '../forms/copyable';
import { DangerButton } from '../forms/danger-button';
import { FormDialog } from '../forms/form-dialog';
import { useCode, useParameter } from '../ui/address';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { tell } from '../ui/tell';
import { TenantQuotas } from './tenant-quotas';
import { standingOf } from './tenants';

const BACK = { to: '/operator/tenants', label: 'Tenants' };

interface Props {
  code: string;
  onClose: () => void;
}

function RecoveryDialog({ code, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title={`New admin key for ${code}`}
      operation={recoverTenant}
      initial={{ user: 'admin', reason: '' }}
      input={({ user, reason }) => ({ code, user, reason: reason || undefined })}
      action="Make key"
      onSaved={({ user, adminKey }) => showOnce(`The new key of ${user}`, { Key: adminKey })}
      onClose={onClose}
    >
      {({ getInputProps }) => (
        <>
          <TextInput
            label="User"
            description="Is made an admin: created if missing, and enabled if disabled"
            required
            {...getInputProps('user')}
          />
          <TextInput
            label="Reason"
            description="For the tenant's audit log"
            data-autofocus
            {...getInputProps('reason')}
          />
        </>
      )}
    </FormDialog>
  );
}

function DeletionDialog({ code, onClose }: Props): ReactNode {
  const navigate = useNavigate();
  return (
    <FormDialog
      title={`Delete ${code}?`}
      operation={deleteTenant}
      initial={{ confirm: '' }}
      validate={({ confirm }) => ({ confirm: confirm === code ? undefined : "This is not the tenant's code" })}
      input={({ confirm }) => ({ code, confirm })}
      action="Delete tenant"
      danger
      onSaved={({ deleted }) => {
        tell(deleted ? 'Tenant deleted' : 'The tenant is being deleted');
        void navigate(BACK.to);
      }}
      onClose={onClose}
    >
      {({ getInputProps }) => (
        <>
          <Text>All that it has goes, with its ledger and its usage. This cannot be stopped or undone.</Text>
          <TextInput label="Type its code" required data-autofocus autoComplete="off" {...getInputProps('confirm')} />
        </>
      )}
    </FormDialog>
  );
}

export function TenantPage(): ReactNode {
  const code = useCode();
  const tenant = useRead(getTenant, { code });
  const resume = useCommand(resumeTenant, { done: 'Tenant resumed' });
  const [dialog, open] = useParameter('dialog');
  const { data } = tenant;
  const pausing = data?.suspended ? (
    <Button loading={resume.isPending} onClick={() => resume.mutate({ code })}>
      Resume
    </Button>
  ) : (
    <DangerButton
      operation={suspendTenant}
      input={{ code }}
      action="Suspend"
      name={code}
      text="Its requests are refused, and its runs, triggers, mail and crawls stop where they are until you resume it."
      done="Tenant suspended"
    />
  );
  return (
    <Page
      title={data?.name ?? code}
      description={data && `Code ${data.code}, id ${data.id}`}
      badges={data && standingOf(data)}
      back={BACK}
      actions={data && !data.deleting && pausing}
    >
      <Loaded query={tenant}>
        {({ suspended, deleting }) =>
          !deleting && (
            <>
              <TenantQuotas code={code} />
              <Panel
                title="A lost admin key"
                description="Make a new one. The tenant's audit log shows it, and earlier keys go on working."
                actions={
                  <Button variant="default" onClick={() => open('recover')}>
                    New admin key
                  </Button>
                }
              />
              <Panel
                title="Deletion"
                description={
                  suspended ? 'Read its usage first, if you bill by it.' : 'Only a suspended tenant can be deleted.'
                }
                actions={
                  <Button color="red" disabled={!suspended} onClick={() => open('delete')}>
                    Delete tenant
                  </Button>
                }
              />
              {dialog === 'recover' && <RecoveryDialog code={code} onClose={() => open(null)} />}
              {dialog === 'delete' && <DeletionDialog code={code} onClose={() => open(null)} />}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
