import { AppShell, Badge, Box, Burger, Group, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Suspense, type ReactNode } from 'react';
import { NavLink, Outlet, useMatch } from 'react-router';
import { listTasks } from '#contract/execution';
import { useCredentials } from '../api/credentials';
import { useRead } from '../api/hooks';
import { Loading } from '../ui/loaded';
import { Brand } from './brand';
import classes from './frame.module.css';
import { OPERATOR_NAVIGATION, TENANT_NAVIGATION } from './navigation';
import { UserMenu } from './user-menu';

/** It is read again on each return to the tab, and not on a timer, which would keep an idle session alive. */
function OpenTasks(): ReactNode {
  const { data } = useRead(listTasks, { limit: 99 });
  if (!data?.items.length) return null;
  return (
    <Badge ml="auto" size="sm" variant="filled" radius="xl">
      {data.items.length}
      {data.next && '+'}
    </Badge>
  );
}

export function Frame(): ReactNode {
  const session = useCredentials((state) => state.session);
  const [opened, { toggle, close }] = useDisclosure();
  const headings = (session ? TENANT_NAVIGATION : OPERATOR_NAVIGATION)
    .map(({ title, items }) => ({
      title,
      items: items.filter(({ permission }) => !permission || session?.permissions.includes(permission)),
    }))
    .filter(({ items }) => items.length > 0);
  const screen = (
    <Suspense fallback={<Loading />}>
      <Outlet />
    </Suspense>
  );
  // The designer needs the whole window.
  if (useMatch('/workflows/:code')) return <main>{screen}</main>;
  return (
    <AppShell
      header={{ height: { base: 48, sm: 0 } }}
      navbar={{ width: 216, breakpoint: 'sm', collapsed: { mobile: !opened } }}
    >
      <button className="skip-link" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the content
      </button>
      <AppShell.Header hiddenFrom="sm">
        <Group h="100%" px="sm">
          <Burger size="sm" opened={opened} onClick={toggle} aria-label="Menu" />
          <Brand />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar className={classes.navbar} aria-label="Main">
        <Box p="md" pl={20} visibleFrom="sm">
          <Brand />
        </Box>
        <Stack flex={1} px="sm" py={4} gap="md" style={{ overflowY: 'auto' }}>
          {headings.map(({ title, items }) => (
            <Stack key={title ?? ''} gap={2}>
              {title && (
                <Text size="xs" c="dimmed" fw={500} px={10} pb={2}>
                  {title}
                </Text>
              )}
              {items.map(({ to, label, icon: Icon }) => (
                <NavLink key={to} to={to} className={`${classes.link ?? ''} mantine-focus-auto`} onClick={close}>
                  <Icon />
                  {label}
                  {to === '/tasks' && <OpenTasks />}
                </NavLink>
              ))}
            </Stack>
          ))}
        </Stack>
        <UserMenu />
      </AppShell.Navbar>
      <AppShell.Main tabIndex={-1} style={{ outline: 'none' }}>
        {screen}
      </AppShell.Main>
    </AppShell>
  );
}
