import { Stack, Tabs } from '@mantine/core';
import type { ComponentType, ReactNode } from 'react';
import { Navigate, Route, Routes, useNavigate, useParams } from 'react-router';
import { getPrices } from '#contract/execution';
import type { Permission } from '#kernel';
import { useMay } from '../../api/session';
import { NoSuchPage } from '../../ui/no-such-page';
import { Page } from '../../ui/page';
import { Connections } from './connections';
import { ModelProviders } from './model-providers';
import { Prices } from './prices';
import { Quotas } from './quotas';
import { Retention } from './retention';
import { Secrets } from './secrets';
import { SignIn } from './sign-in';
import { Triggers } from './triggers';
import { User, Users } from './users';
import { Webhooks } from './webhooks';

function Models(): ReactNode {
  const may = useMay();
  return (
    <>
      <ModelProviders />
      {may(getPrices) && <Prices />}
    </>
  );
}

const TABS: { tab: string; label: string; permission: Permission; screen: ComponentType; item?: ComponentType }[] = [
  { tab: 'users', label: 'Users', permission: 'users:read', screen: Users, item: User },
  { tab: 'sign-in', label: 'Sign-in', permission: 'sign-in:read', screen: SignIn },
  { tab: 'secrets', label: 'Secrets', permission: 'secrets:read', screen: Secrets },
  { tab: 'model-providers', label: 'Model providers', permission: 'connections:read', screen: Models },
  { tab: 'triggers', label: 'Triggers', permission: 'triggers:read', screen: Triggers },
  { tab: 'webhooks', label: 'Webhooks', permission: 'triggers:read', screen: Webhooks },
  { tab: 'connections', label: 'Connections', permission: 'connections:read', screen: Connections },
  { tab: 'quotas', label: 'Quotas', permission: 'usage:read', screen: Quotas },
  { tab: 'retention', label: 'Retention', permission: 'erasure:read', screen: Retention },
];

export function Settings(): ReactNode {
  const { tab: asked, '*': below } = useParams();
  const navigate = useNavigate();
  const may = useMay();
  const offered = TABS.filter(may);
  if (asked === undefined) return <Navigate replace to={offered[0]?.tab ?? 'users'} />;
  // One that is not offered is still drawn for its address, where the server's refusal says which role it needs.
  const open = TABS.find(({ tab }) => tab === asked);
  if (!open || (below && !open.item)) return <NoSuchPage />;
  return (
    <Page title="Settings">
      <Tabs value={open.tab} onChange={(tab) => void navigate(`/admin/settings/${tab ?? ''}`)}>
        <Tabs.List aria-label="Settings" mb="lg">
          {TABS.filter((each) => each === open || may(each)).map(({ tab, label }) => (
            <Tabs.Tab key={tab} value={tab}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={open.tab}>
          <Stack>
            <Routes>
              <Route index Component={open.screen} />
              <Route path=":code" Component={open.item} />
            </Routes>
          </Stack>
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
