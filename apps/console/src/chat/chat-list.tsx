import { Button, Stack, Text } from '@mantine/core';
import { SquarePen } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, NavLink } from 'react-router';
import { listAgents } from '#contract/agents';
import { listChats } from '#contract/execution';
import { useList } from '../api/hooks';
import { Loaded } from '../ui/loaded';
import { path } from '../ui/paths';
import classes from './chat.module.css';

const DAY = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short' });

export function ChatList({ onChoose }: { onChoose?: () => void }): ReactNode {
  const chats = useList(listChats, { limit: 30 });
  const agents = useList(listAgents, {}, { all: true });
  const titleOf = (code: string): string => agents.data?.find((agent) => agent.code === code)?.title ?? code;
  return (
    <Stack component="nav" aria-label="Your chats" gap={2}>
      <Button component={Link} to="/chat" variant="default" leftSection={<SquarePen />} mb="xs" onClick={onChoose}>
        New chat
      </Button>
      <Loaded query={chats}>
        {(items) =>
          items.length === 0 ? (
            <Text size="xs" c="dimmed" ta="center" p="sm">
              Your chats will be listed here.
            </Text>
          ) : (
            items.map(({ id, title, workflow, createdAt }) => (
              <NavLink
                key={id}
                to={path`/chat/${id}`}
                className={`${classes.entry ?? ''} mantine-focus-auto`}
                onClick={onChoose}
              >
                <Text truncate inherit>
                  {title ?? 'Untitled chat'}
                </Text>
                <Text size="xs" c="dimmed" truncate>
                  {DAY.format(new Date(createdAt))} · {titleOf(workflow)}
                </Text>
              </NavLink>
            ))
          )
        }
      </Loaded>
      {chats.more && (
        <Button variant="subtle" size="xs" loading={chats.loadingMore} onClick={chats.more}>
          Show more
        </Button>
      )}
    </Stack>
  );
}
