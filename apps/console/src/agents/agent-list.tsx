import { Anchor, Badge, Button, Group, Text, TextInput, Title } from '@mantine/core';
import { Bot, Copy, Plus, Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { listAgents, putAgent, type Agent } from '#contract/agents';
import { useList } from '../api/hooks';
import { useMay } from '../api/session';
import { Empty } from '../ui/empty';
import { IconButton } from '../ui/icon-button';
import { ListTable, type Column } from '../ui/list-table';
import { Page } from '../ui/page';
import { path } from '../ui/paths';
import { Time } from '../ui/time';
import { CopyDialog } from './copy-dialog';

const NAME: Column<Agent> = {
  title: 'Agent',
  cell: ({ code, title, description }) => (
    <>
      <Anchor component={Link} to={path`/agents/${code}`} fw={500}>
        {title}
      </Anchor>
      <Text size="xs" c="dimmed" lineClamp={1}>
        {description ?? code}
      </Text>
    </>
  ),
};

const OF_OWN: Column<Agent>[] = [
  { title: 'Open to', width: 180, cell: ({ roles }) => (roles ? roles.join(', ') || 'Nobody' : 'Every user') },
  {
    title: 'State',
    width: 110,
    cell: ({ active }) => <Badge color={active ? 'green' : 'gray'}>{active ? 'Active' : 'Inactive'}</Badge>,
  },
  { title: 'Changed', width: 180, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

export function AgentList(): ReactNode {
  const mayWrite = useMay()(putAgent);
  const list = useList(listAgents, {}, { all: true });
  const [words, setWords] = useState('');
  const [original, setOriginal] = useState<Agent>();
  const sought = words.trim().toLowerCase();
  const found = list.data?.filter(({ code, title, description }) =>
    [code, title, description].join(' ').toLowerCase().includes(sought),
  );
  const [own, builtIn] = [false, true].map((wanted) => found?.filter((agent) => agent.builtIn === wanted));
  const copy: Column<Agent> = {
    title: 'Actions',
    untitled: true,
    width: 60,
    cell: (agent) =>
      mayWrite && <IconButton label={`Copy ${agent.title}`} icon={Copy} onClick={() => setOriginal(agent)} />,
  };
  const create = mayWrite && (
    <Button component={Link} to="/agents?new" leftSection={<Plus />}>
      New agent
    </Button>
  );
  const empty = sought ? (
    <Empty icon={Search} title="None of your agents matches">
      Try other words.
    </Empty>
  ) : (
    <Empty icon={Bot} title="No agents of your own yet">
      {mayWrite
        ? 'Press New agent to make one, or copy a built-in one below and change it.'
        : 'A builder can make one.'}
    </Empty>
  );
  return (
    <Page
      title="Agents"
      description="An agent takes its input, follows its workflow, and answers."
      actions={
        <>
          <TextInput
            type="search"
            aria-label="Find an agent"
            placeholder="Find an agent"
            leftSection={<Search />}
            value={words}
            onChange={(event) => setWords(event.currentTarget.value)}
          />
          {create}
        </>
      }
    >
      <ListTable
        label="Agents"
        list={{ ...list, data: own }}
        keyOf={({ code }) => code}
        columns={[NAME, ...OF_OWN, copy]}
        empty={empty}
      />
      {builtIn && builtIn.length > 0 && (
        <>
          <Group gap="xs" align="baseline" mb={-8}>
            <Title order={2}>Built in</Title>
            <Text c="dimmed">They can be run and copied, but not changed.</Text>
          </Group>
          <ListTable
            label="Built-in agents"
            list={{ ...list, data: builtIn, more: undefined }}
            keyOf={({ code }) => code}
            columns={[NAME, copy]}
            empty={null}
          />
        </>
      )}
      {original && <CopyDialog original={original} onClose={() => setOriginal(undefined)} />}
    </Page>
  );
}
