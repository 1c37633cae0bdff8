import { Box, Group, Paper, SimpleGrid, Stack, Text, TextInput, ThemeIcon, Title } from '@mantine/core';
import { Bot, Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { listAgents, type Agent } from '#contract/agents';
import { isOpenTo } from '#kernel';
import { useList } from '../api/hooks';
import { useSession } from '../api/session';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { path } from '../ui/paths';
import classes from './chat.module.css';

const MOST_WITHOUT_FILTER = 12;

function Cards({ title, agents }: { title: string; agents: Agent[] }): ReactNode {
  if (agents.length === 0) return null;
  return (
    <Stack gap="xs">
      <Title order={2} size="sm" c="dimmed" fw={500}>
        {title}
      </Title>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        {agents.map((agent) => (
          <Paper
            key={agent.code}
            component={Link}
            to={path`/chat?agent=${agent.code}`}
            className={`${classes.card ?? ''} mantine-focus-auto`}
            withBorder
            p="sm"
          >
            <Group wrap="nowrap" align="start" gap="sm">
              <ThemeIcon variant="light" size={36} color={agent.builtIn ? 'gray' : undefined}>
                <Bot size={18} />
              </ThemeIcon>
              <Box miw={0}>
                <Text fw={600} truncate>
                  {agent.title}
                </Text>
                <Text size="xs" c="dimmed" lineClamp={2}>
                  {agent.description}
                </Text>
              </Box>
            </Group>
          </Paper>
        ))}
      </SimpleGrid>
    </Stack>
  );
}

function Choice({ agents }: { agents: Agent[] }): ReactNode {
  const [filter, setFilter] = useState('');
  const found = agents.filter(({ title, description }) =>
    `${title} ${description ?? ''}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <>
      {agents.length > MOST_WITHOUT_FILTER && (
        <TextInput
          aria-label="Find an agent"
          placeholder="Find an agent"
          leftSection={<Search />}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <Cards title="Your organisation’s agents" agents={found.filter(({ builtIn }) => !builtIn)} />
      <Cards title="Built in" agents={found.filter(({ builtIn }) => builtIn)} />
      {found.length === 0 && (
        <Empty icon={Bot} title="No agent found">
          {filter ? 'Try fewer words.' : 'Ask an admin to open an agent to one of your roles.'}
        </Empty>
      )}
    </>
  );
}

export function AgentPicker(): ReactNode {
  const { user } = useSession();
  const agents = useList(listAgents, {}, { all: true });
  return (
    <div>
      <Page title="Chat" description="Choose an agent to talk to." width="narrow">
        <Loaded query={agents}>
          {(all) => <Choice agents={all.filter(({ active, roles }) => active && isOpenTo(user, roles))} />}
        </Loaded>
      </Page>
    </div>
  );
}
