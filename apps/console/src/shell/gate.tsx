import { Button, Center, Group, Modal, Paper, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { Suspense, useEffect, useState, type ReactNode } from 'react';
import { Navigate, Outlet, useLocation, useNavigate } from 'react-router';
import { useCredentials } from '../api/credentials';
import { endSession, resumeSession, signInWithKey } from '../api/session';
import { Loading } from '../ui/loaded';
import { ProblemAlert } from '../ui/problem-alert';
import { tellError } from '../ui/tell';
import { Brand } from './brand';
import { useSignInFailure } from './sign-in-failure';
import { SignInForm } from './sign-in-form';

function Card({ title, children }: { title: string; children: ReactNode }): ReactNode {
  useDocumentTitle(`${title} · Runledger`);
  return (
    <Center component="main" mih="100vh" p="md">
      <Stack w={400} gap="lg" align="center">
        <Brand />
        <Paper withBorder shadow="xs" p="xl" w="100%">
          <Stack>
            <Title order={1}>{title}</Title>
            {children}
          </Stack>
        </Paper>
      </Stack>
    </Center>
  );
}

/** The key of a link such as the demo prints. It is taken out of the address, and so out of the history. */
function useLinkedKey(): [string | null, () => void] {
  const { hash, pathname, search } = useLocation();
  const navigate = useNavigate();
  const linked = new URLSearchParams(hash.slice(1)).get('key');
  const [key, setKey] = useState(linked);
  useEffect(() => {
    if (!linked) return;
    setKey(linked);
    void navigate({ pathname, search }, { replace: true });
  }, [linked, navigate, pathname, search]);
  return [key, () => setKey(null)];
}

/** Shows the screens to whoever is signed in, and to anyone else the way in. The address stays as it is. */
export function Gate(): ReactNode {
  const { session, operatorKey, ended } = useCredentials();
  const { pathname } = useLocation();
  const [linkedKey, forgetKey] = useLinkedKey();
  const [failure, forgetFailure] = useSignInFailure();
  const { mutate: resume, ...resuming } = useMutation({ mutationFn: resumeSession });
  const { mutate: follow, ...following } = useMutation({ mutationFn: signInWithKey, onSettled: forgetKey });
  useEffect(() => resume(), [resume]);
  const followsLink = resuming.isSuccess && !session && linkedKey !== null;
  useEffect(() => {
    if (followsLink) follow(linkedKey);
  }, [followsLink, follow, linkedKey]);

  if (resuming.isIdle || resuming.isPending || followsLink) return <Loading />;
  if (!session && !operatorKey) {
    return (
      <Card title="Sign in">
        <ProblemAlert error={following.error ?? resuming.error ?? failure} />
        <SignInForm onAttempt={forgetFailure} />
      </Card>
    );
  }
  if (session && failure) {
    return (
      <Card title="The sign-in failed">
        <ProblemAlert error={failure} />
        <Text>
          You are still signed in to {session.tenant.name} as {session.user.name}.
        </Text>
        <Group justify="end">
          <Button variant="default" onClick={() => void endSession().catch(tellError)}>
            Sign out
          </Button>
          <Button onClick={forgetFailure}>Stay as I am</Button>
        </Group>
      </Card>
    );
  }
  // Or a link could move someone, unnoticed, into a stranger's tenant.
  if (session && linkedKey) {
    return (
      <Card title="Sign in with this link?">
        <Text>
          You are signed in to {session.tenant.name} as {session.user.name}. Go on only if you trust where the link came
          from.
        </Text>
        <Group justify="end">
          <Button variant="default" onClick={forgetKey}>
            Stay as I am
          </Button>
          <Button loading={following.isPending} onClick={() => follow(linkedKey)}>
            Sign in
          </Button>
        </Group>
      </Card>
    );
  }
  const atOperator = /^\/operator(\/|$)/.test(pathname);
  if (operatorKey && !atOperator) return <Navigate replace to="/operator" />;
  if (!operatorKey && atOperator) {
    return (
      <Card title="Sign in as the operator">
        <SignInForm keyOnly />
      </Card>
    );
  }
  return (
    <>
      <Suspense fallback={<Loading />}>
        <Outlet />
      </Suspense>
      <Modal
        opened={ended === true}
        onClose={() => undefined}
        withCloseButton={false}
        zIndex={350}
        title="Your session has ended"
      >
        <Stack>
          <Text>Sign in again to go on where you were.</Text>
          <SignInForm keepPage />
        </Stack>
      </Modal>
    </>
  );
}
