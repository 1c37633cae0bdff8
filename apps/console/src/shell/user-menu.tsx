import { Avatar, Box, Group, Menu, Text, UnstyledButton, useMantineColorScheme } from '@mantine/core';
import { BookOpen, Check, ChevronsUpDown, KeyRound, LogOut, Monitor, Moon, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useCredentials } from '../api/credentials';
import { addressOf } from '../api/request';
import { endSession } from '../api/session';
import { tellError } from '../ui/tell';

const SCHEMES = [
  { scheme: 'light', label: 'Light', icon: Sun },
  { scheme: 'dark', label: 'Dark', icon: Moon },
  { scheme: 'auto', label: 'As the system', icon: Monitor },
] as const;

export function UserMenu(): ReactNode {
  const session = useCredentials((state) => state.session);
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const name = session?.user.name ?? 'Operator';
  return (
    <Menu position="top-start" width={200} offset={{ mainAxis: -4, crossAxis: 8 }}>
      <Menu.Target>
        <UnstyledButton p="sm" pl="md" style={{ borderTop: '1px solid var(--line)' }}>
          <Group gap={10} wrap="nowrap">
            <Avatar name={name} color="indigo" size={30} aria-hidden />
            <Box flex={1} miw={0}>
              <Text fw={500} truncate>
                {name}
              </Text>
              <Text size="xs" c="dimmed" truncate>
                {session?.tenant.name ?? 'This installation'}
              </Text>
            </Box>
            <ChevronsUpDown size={14} />
          </Group>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        {SCHEMES.map(({ scheme, label, icon: Icon }) => (
          <Menu.Item
            key={scheme}
            leftSection={<Icon />}
            rightSection={scheme === colorScheme && <Check size={14} />}
            aria-current={scheme === colorScheme}
            onClick={() => setColorScheme(scheme)}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        {session && (
          <Menu.Item component={Link} to="/account" leftSection={<KeyRound />}>
            Account and keys
          </Menu.Item>
        )}
        <Menu.Item component="a" href={addressOf('/docs').href} target="_blank" leftSection={<BookOpen />}>
          API reference
        </Menu.Item>
        <Menu.Item leftSection={<LogOut />} onClick={() => void endSession().catch(tellError)}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
