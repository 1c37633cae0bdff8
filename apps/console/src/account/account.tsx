import type { ReactNode } from 'react';
import { getSelf, listOwnKeys, revokeOwnKey } from '#contract/identity';
import { KeysPanel, revoking } from '../admin/settings/keys';
import { UserFacts } from '../admin/settings/users';
import { useList, useRead } from '../api/hooks';
import { useSession } from '../api/session';
import { DangerButton } from '../forms/danger-button';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { Time } from '../ui/time';

export function Account(): ReactNode {
  const { tenant, user, expiresAt } = useSession();
  const more = {
    Organisation: `${tenant.name} (${tenant.code})`,
    'Session ends by': expiresAt && <Time at={expiresAt} />,
  };
  return (
    <Page title="Account and keys">
      <Panel title="You" description="Admins keep these details, and make keys.">
        <Loaded query={useRead(getSelf, {})}>{(self) => <UserFacts user={self}>{more}</UserFacts>}</Loaded>
      </Panel>
      <KeysPanel
        code={user.code}
        list={useList(listOwnKeys, {})}
        revoke={(key) => <DangerButton operation={revokeOwnKey} input={{ id: key.id }} {...revoking(key)} />}
      />
    </Page>
  );
}
