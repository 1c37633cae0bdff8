import {
  Checkbox,
  Divider,
  Group,
  MultiSelect,
  PasswordInput,
  SimpleGrid,
  Stack,
  TagsInput,
  TextInput,
} from '@mantine/core';
import type { ReactNode } from 'react';
import {
  Algorithm,
  deleteSignIn,
  getOwnAddress,
  getSignIn,
  putSignIn,
  redirectUriOf,
  type SignIn as Provider,
} from '#contract/identity';
import { useRead } from '../../api/hooks';
import { addressOf } from '../../api/request';
import { useSession } from '../../api/session';
import { Copyable } from '../../forms/copyable';
import { DangerButton } from '../../forms/danger-button';
import { FormDialog, matching, type Editing } from '../../forms/form-dialog';
import { RowsInput } from '../../forms/rows-input';
import { Setting } from '../../forms/setting';
import { Names } from '../../ui/cells';
import { Facts } from '../../ui/facts';
import { RolesInput } from '../../ui/roles-input';
import { Origins } from './origins';

type Rule = Provider['roleMap'][number];

const REGISTER = 'Register it with the provider';

function ProviderDialog({ item, onClose }: Editing<Provider>): ReactNode {
  const own = useRead(getOwnAddress, {}).data;
  const usual = putSignIn.input.shape;
  return (
    <FormDialog
      title="Single sign-on"
      wide
      operation={putSignIn}
      initial={{
        issuer: item?.issuer ?? '',
        clientId: item?.clientId ?? '',
        clientSecret: '',
        dropSecret: false,
        scopes: usual.scopes.parse(item?.scopes),
        algorithms: usual.algorithms.parse(item?.algorithms),
        createUsers: item?.createUsers ?? false,
        codeClaim: item?.codeClaim ?? '',
        rolesClaim: item?.rolesClaim ?? '',
        roleMap: item?.roleMap ?? [],
        unmappedAsGroups: item?.unmappedAsGroups ?? false,
        ...matching(item),
      }}
      input={({ dropSecret, ...values }) => ({
        ...values,
        clientSecret: dropSecret ? '' : values.clientSecret || undefined,
        codeClaim: values.codeClaim || null,
        rolesClaim: values.rolesClaim || null,
      })}
      done="Single sign-on saved"
      onClose={onClose}
    >
      {(form) => {
        const { issuer, clientId, dropSecret, roleMap, unmappedAsGroups } = form.values;
        const keepsSecret = item?.hasSecret && issuer === item.issuer && clientId === item.clientId;
        return (
          <>
            {own && <Copyable label="Redirect URI" description={REGISTER} value={redirectUriOf(own)} />}
            <TextInput
              label="Issuer"
              placeholder="https://id.example.com"
              required
              data-autofocus
              {...form.getInputProps('issuer')}
            />
            <Group grow align="start">
              <TextInput label="Client id" required autoComplete="off" {...form.getInputProps('clientId')} />
              <Stack gap="xs">
                <PasswordInput
                  label="Client secret"
                  placeholder={keepsSecret && !dropSecret ? 'Unchanged' : undefined}
                  autoComplete="new-password"
                  required={item?.hasSecret && !keepsSecret && !dropSecret}
                  disabled={dropSecret}
                  {...form.getInputProps('clientSecret')}
                />
                {item?.hasSecret && (
                  <Checkbox label="Use no secret" {...form.getInputProps('dropSecret', { type: 'checkbox' })} />
                )}
              </Stack>
            </Group>
            <Group grow align="start">
              <TagsInput
                label="Scopes"
                splitChars={[' ', ',']}
                styles={{ inputField: { minWidth: 40 } }}
                {...form.getInputProps('scopes')}
              />
              <MultiSelect label="Algorithms" data={Algorithm.options} {...form.getInputProps('algorithms')} />
            </Group>
            <Divider />
            <Checkbox
              label="Make a user of whoever the provider accepts"
              description="With a public provider, that is anyone"
              {...form.getInputProps('createUsers', { type: 'checkbox' })}
            />
            <Group grow align="start">
              <TextInput
                label="Code claim"
                description="Gives a new user's code"
                {...form.getInputProps('codeClaim')}
              />
              <TextInput
                label="Roles claim"
                description="With one, each sign-in replaces the user's roles"
                required={roleMap.length > 0 || unmappedAsGroups}
                {...form.getInputProps('rolesClaim')}
              />
            </Group>
            <RowsInput<Rule>
              label="Role map"
              description="The roles that each value of the roles claim gives"
              noun="rule"
              blank={{ value: '', roles: [] }}
              {...form.getInputProps('roleMap')}
            >
              {({ value, roles }, change, number) => (
                <>
                  <TextInput
                    flex={2}
                    aria-label={`Value ${number}`}
                    placeholder="Value of the claim"
                    required
                    value={value}
                    onChange={(event) => change({ value: event.currentTarget.value })}
                  />
                  <RolesInput
                    flex={3}
                    aria-label={`Roles ${number}`}
                    value={roles}
                    onChange={(next) => change({ roles: next })}
                  />
                </>
              )}
            </RowsInput>
            <Checkbox
              label="Other values become roles too, though never built-in ones"
              {...form.getInputProps('unmappedAsGroups', { type: 'checkbox' })}
            />
          </>
        );
      }}
    </FormDialog>
  );
}

function ProviderFacts({ provider }: { provider: Provider }): ReactNode {
  const { issuer, clientId, hasSecret, scopes, createUsers, rolesClaim, roleMap, unmappedAsGroups } = provider;
  const link = addressOf(`/sign-in?tenant=${encodeURIComponent(useSession().tenant.code)}`).href;
  const rules = roleMap.map(({ value, roles }, index) => <div key={index}>{`${value} → ${roles.join(', ')}`}</div>);
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} spacing="xl">
      <div>
        <Facts
          of={{
            Issuer: issuer,
            Client: `${clientId}, with ${hasSecret ? 'a' : 'no'} secret`,
            Scopes: <Names of={scopes} />,
            'Who gets in': createUsers ? 'Whoever the provider accepts' : 'Only users who are linked to it',
            Roles: rolesClaim ? `From the claim ${rolesClaim}` : 'Kept in Runledger',
            'Role map': rules.length > 0 ? rules : null,
            'Other values': unmappedAsGroups ? 'Become roles too' : null,
          }}
        />
      </div>
      <Stack gap="sm">
        <Copyable label="Redirect URI" description={REGISTER} value={provider.redirectUri} />
        <Copyable label="Sign-in link" description="Give it to your people" value={link} />
        <Copyable label="Audience" description="What applications' access tokens must name" value={provider.audience} />
      </Stack>
    </SimpleGrid>
  );
}

export function SignIn(): ReactNode {
  return (
    <>
      <Setting
        title="Single sign-on"
        description="The OpenID Connect provider by which your people sign in."
        read={getSignIn}
        input={{}}
        write={putSignIn}
        dialog={ProviderDialog}
        unset={{ text: 'There is no provider, so people sign in with keys.', action: 'Add a provider' }}
        actions={(item) => (
          <DangerButton
            operation={deleteSignIn}
            input={matching(item)}
            action="Remove provider"
            text="All who signed in by it are signed out, so make sure that an admin has a key. The users stay."
            done="Provider removed"
          />
        )}
      >
        {(provider) => <ProviderFacts provider={provider} />}
      </Setting>
      <Origins />
    </>
  );
}
