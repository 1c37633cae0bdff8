import { Button, Divider, PasswordInput, Stack, TextInput } from '@mantine/core';
import { useLocalStorage, useWindowEvent } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode, type SyntheticEvent } from 'react';
import { useSearchParams } from 'react-router';
import { useCredentials } from '../api/credentials';
import { addressOf } from '../api/request';
import { providerSignInUrl, resumeSession, signInWithKey } from '../api/session';

const submitting = (act: () => void) => (event: SyntheticEvent) => {
  event.preventDefault();
  act();
};

function ProviderForm({ keepPage }: { keepPage?: boolean }): ReactNode {
  const [search] = useSearchParams();
  const present = useCredentials((state) => state.session?.tenant.code);
  const [last, remember] = useLocalStorage({
    key: 'runledger.tenant',
    defaultValue: '',
    getInitialValueInEffect: false,
  });
  const [tenant, setTenant] = useState(present ?? search.get('tenant') ?? last);
  const provider = useMutation({
    mutationFn: async () => {
      const here = `/${location.href.slice(addressOf('/').href.length)}`;
      const url = await providerSignInUrl(tenant.trim(), here);
      remember(tenant.trim());
      // In a tab of its own, so that what was typed in this one stays.
      if (keepPage) window.open(url, '_blank', 'noopener');
      else location.assign(url);
    },
  });
  useWindowEvent('focus', () => {
    if (keepPage && provider.isSuccess) void resumeSession();
  });
  return (
    <Stack component="form" gap="sm" onSubmit={submitting(() => provider.mutate())}>
      <TextInput
        label="Organisation"
        description="The code of your tenant"
        required
        withAsterisk={false}
        value={tenant}
        onChange={(event) => setTenant(event.currentTarget.value)}
        error={provider.error?.message}
      />
      <Button type="submit" loading={provider.isPending}>
        Continue with single sign-on
      </Button>
    </Stack>
  );
}

interface Props {
  keyOnly?: boolean;
  keepPage?: boolean;
  /** When a key is tried. */
  onAttempt?: () => void;
}

export function SignInForm({ keyOnly, keepPage, onAttempt }: Props): ReactNode {
  const [key, setKey] = useState('');
  const withKey = useMutation({ mutationFn: () => signInWithKey(key.trim()), onMutate: onAttempt });
  return (
    <>
      {!keyOnly && <ProviderForm keepPage={keepPage} />}
      {!keyOnly && <Divider label="or" />}
      <Stack component="form" gap="sm" onSubmit={submitting(() => withKey.mutate())}>
        <PasswordInput
          label="Key"
          description={keyOnly ? 'The value of RUNLEDGER_OPERATOR_KEY' : 'An administrator can make one for you'}
          required
          withAsterisk={false}
          autoComplete="current-password"
          value={key}
          onChange={(event) => setKey(event.currentTarget.value)}
          error={withKey.error?.message}
        />
        <Button type="submit" variant={keyOnly ? 'filled' : 'default'} loading={withKey.isPending}>
          Sign in with a key
        </Button>
      </Stack>
    </>
  );
}
