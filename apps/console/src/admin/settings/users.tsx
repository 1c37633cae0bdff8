import { Anchor, Button, Group, TextInput } from '@mantine/core';
import { ChevronLeft, Users as UsersIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { deleteUser, disableUser, enableUser, getUser, listUsers, putUser, type UserView } from '#contract/identity';
import { useCommand, useList } from '../../api/hooks';
import { Collection } from '../../forms/collection';
import { DangerButton } from '../../forms/danger-button';
import { CodeInput, FormDialog, matching, type Editing } from '../../forms/form-dialog';
import { Setting } from '../../forms/setting';
import { useCode } from '../../ui/address';
import { Faint, Names, State } from '../../ui/cells';
import { Facts } from '../../ui/facts';
import { path } from '../../ui/paths';
import { RolesInput } from '../../ui/roles-input';
import { Keys } from './keys';

const USERS = '/admin/settings/users';
const pageOf = ({ code }: UserView): string => USERS + path`/${code}`;
const stateOf = ({ disabled }: UserView): ReactNode =>
  disabled ? <State color="gray">Disabled</State> : <State color="green">Active</State>;

function UserDialog({ item, onClose }: Editing<UserView>): ReactNode {
  const navigate = useNavigate();
  const { code = '', name = '', roles = [], email, identity } = item ?? {};
  return (
    <FormDialog
      title={item ? `User ${code}` : 'New user'}
      operation={putUser}
      initial={{
        code,
        name,
        roles,
        email: email ?? '',
        identity: identity ?? { issuer: '', subject: '' },
        ...matching(item),
      }}
      input={(values) => ({
        ...values,
        email: values.email.trim() || null,
        identity: values.identity.issuer || values.identity.subject ? values.identity : null,
      })}
      done="User saved"
      onSaved={item ? undefined : (user) => void navigate(pageOf(user))}
      onClose={onClose}
    >
      {(form) => (
        <>
          <CodeInput
            of={item}
            description="How workflows and the audit log name them"
            {...form.getInputProps('code')}
          />
          <TextInput label="Name" required {...form.getInputProps('name')} />
          <TextInput label="Email" description="For mail about their tasks" {...form.getInputProps('email')} />
          <RolesInput
            label="Roles"
            description="Built in are admin, builder and auditor. Any other name is a group of your own"
            {...form.getInputProps('roles')}
          />
          <Group grow align="start">
            <TextInput
              label="Issuer"
              description="Of their single sign-on, if they use it"
              required={form.values.identity.subject !== ''}
              {...form.getInputProps('identity.issuer')}
            />
            <TextInput
              label="Subject"
              description="Their id at that issuer"
              required={form.values.identity.issuer !== ''}
              {...form.getInputProps('identity.subject')}
            />
          </Group>
        </>
      )}
    </FormDialog>
  );
}

export function Users(): ReactNode {
  return (
    <Collection
      title="Users"
      noun="user"
      description="People and programs. Open one for their roles and keys."
      icon={UsersIcon}
      empty="Add a user, then make a key for them."
      list={useList(listUsers, {}, { all: true })}
      columns={[
        { title: 'Name', cell: ({ name }) => name },
        { title: 'Email', cell: ({ email }) => email },
        { title: 'Roles', cell: ({ roles }) => <Names of={roles} /> },
        { title: 'Status', cell: stateOf },
      ]}
      create={putUser}
      dialog={UserDialog}
      pageOf={pageOf}
    />
  );
}

export function UserFacts({ user, children }: { user: UserView; children?: Record<string, ReactNode> }): ReactNode {
  const { name, code, email, roles, identity } = user;
  return (
    <Facts
      of={{
        Name: name,
        Code: code,
        Email: email ?? <Faint>None</Faint>,
        Roles: <Names of={roles} />,
        'Single sign-on': identity ? `${identity.subject} at ${identity.issuer}` : <Faint>Not linked</Faint>,
        ...children,
      }}
    />
  );
}

export function User(): ReactNode {
  const code = useCode();
  const navigate = useNavigate();
  const enable = useCommand(enableUser, { done: 'User enabled' });
  const actions = ({ disabled, version }: UserView): ReactNode => (
    <>
      <DangerButton
        operation={deleteUser}
        input={{ code, ifMatch: String(version) }}
        action="Delete user"
        name={code}
        text="Their keys go too, and their runs stay. A later user with the same code inherits nothing."
        done="User deleted"
        onDone={() => navigate(USERS)}
      />
      {disabled ? (
        <Button variant="default" loading={enable.isPending} onClick={() => enable.mutate({ code })}>
          Enable user
        </Button>
      ) : (
        <DangerButton
          operation={disableUser}
          input={{ code }}
          action="Disable user"
          name={code}
          text="They are signed out, and their keys are refused until you enable them again."
          done="User disabled"
        />
      )}
    </>
  );
  return (
    <>
      <Anchor component={Link} to={USERS} c="dimmed" display="flex" w="fit-content" style={{ alignItems: 'center' }}>
        <ChevronLeft />
        All users
      </Anchor>
      <Setting
        title="User"
        description="A change holds from their next request on."
        read={getUser}
        input={{ code }}
        write={putUser}
        dialog={UserDialog}
        actions={actions}
      >
        {(user) => <UserFacts user={user}>{{ Status: stateOf(user), Id: user.id }}</UserFacts>}
      </Setting>
      <Keys code={code} />
    </>
  );
}
