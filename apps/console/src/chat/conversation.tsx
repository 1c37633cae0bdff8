import { Box, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { Bot, Trash2 } from 'lucide-react';
import { useRef, type ReactNode, type Ref } from 'react';
import { useNavigate } from 'react-router';
import { getAgent, type Agent } from '#contract/agents';
import { deleteChat, getChat, listChatTurns, type Chat, type ChatTurn } from '#contract/execution';
import { useCommand, useList, useRead } from '../api/hooks';
import { hasCode } from '../api/problem';
import { confirm } from '../ui/confirm';
import { Empty } from '../ui/empty';
import { IconButton } from '../ui/icon-button';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { path } from '../ui/paths';
import { ProblemAlert } from '../ui/problem-alert';
import classes from './chat.module.css';
import { Composer } from './composer';
import { useDraft } from './drafts';
import { EndedAnswer } from './ended-answer';
import { LiveAnswer } from './live-answer';

const hasEnded = ({ status }: ChatTurn): boolean => ['completed', 'failed', 'cancelled'].includes(status);

interface FrameProps {
  title: string;
  action?: ReactNode;
  foot: ReactNode;
  scroller?: Ref<HTMLDivElement>;
  children: ReactNode;
}

function Frame({ title, action, foot, scroller, children }: FrameProps): ReactNode {
  useDocumentTitle(`${title} · Chat · Runledger`);
  return (
    <>
      <Group
        h={56}
        px="lg"
        flex="none"
        justify="space-between"
        wrap="nowrap"
        style={{ borderBottom: '1px solid var(--line)' }}
      >
        <Title order={1} size="h2" lineClamp={1}>
          {title}
        </Title>
        {action}
      </Group>
      <div ref={scroller} className={classes.scroller} role="log" aria-label="Conversation" tabIndex={0}>
        <Stack className={classes.column} gap="xl">
          {children}
        </Stack>
      </div>
      <Box className={classes.column} pt={4}>
        {foot}
      </Box>
    </>
  );
}

function Welcome({ agent }: { agent?: Agent }): ReactNode {
  return (
    <Empty icon={Bot} title="What would you like to ask?">
      {agent?.description ?? 'Write your message below. Enter sends it, and Shift+Enter begins a new line.'}
    </Empty>
  );
}

export function NewChat({ code }: { code: string }): ReactNode {
  const agent = useRead(getAgent, { code });
  const [text, setText] = useDraft(`new ${code}`, '');
  const navigate = useNavigate();
  if (!agent.data) return <Pending query={agent} />;
  const onSent = (id: string): void => void navigate(path`/chat/${id}`, { replace: true });
  return (
    <Frame title={agent.data.title} foot={<Composer agent={agent.data} {...{ text, setText, onSent }} />}>
      <Welcome agent={agent.data} />
    </Frame>
  );
}

function Pending({ query }: Pick<Parameters<typeof Loaded>[0], 'query'>): ReactNode {
  const loaded = <Loaded query={query}>{() => null}</Loaded>;
  if (!query.error) return loaded;
  return (
    <div>
      <Page title="Chat" back={{ to: '/chat', label: 'Choose an agent' }} width="narrow">
        {loaded}
      </Page>
    </div>
  );
}

function Conversation({ chat: { id, agent: code, workflow } }: { chat: Chat }): ReactNode {
  const agent = useRead(getAgent, { code: workflow }, { enabled: code !== null });
  const turns = useList(listChatTurns, { id }, { all: true });
  const [text, setText] = useDraft(id, '');
  const field = useRef<HTMLTextAreaElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const navigate = useNavigate();
  const remove = useCommand(deleteChat, {
    done: 'Chat deleted',
    onSuccess: () => navigate('/chat', { replace: true }),
  });

  const running = turns.data?.find((turn) => !hasEnded(turn))?.run;
  const onEdit = (message: string): void => {
    setText(text && text !== message ? `${message}\n${text}` : message);
    field.current?.focus();
  };
  const onSent = (): void => scroller.current?.scrollTo(0, 0);
  const askToDelete = (): void =>
    confirm({
      title: 'Delete this chat?',
      text: 'It leaves your list for good. Its runs stay on record, where you, admins and auditors can still read them.',
      action: 'Delete chat',
      onConfirm: () => remove.mutate({ id }),
    });

  const foot = agent.data ? (
    <Composer agent={agent.data} chat={id} {...{ running, text, setText, onSent, field }} />
  ) : code === null || hasCode(agent.error, 'not-found') ? (
    <Text c="dimmed" ta="center">
      {code === null
        ? 'This chat is with a workflow, and goes on through the API.'
        : 'This agent is no longer open to you.'}
    </Text>
  ) : (
    <ProblemAlert error={agent.error} retry={agent.refetch} />
  );
  const show = (turn: ChatTurn, index: number, all: ChatTurn[]): ReactNode => (
    <Stack component="article" key={turn.run} gap="sm">
      {turn.input && <div className={classes.message}>{turn.input}</div>}
      {hasEnded(turn) ? (
        <EndedAnswer turn={turn} last={index === all.length - 1} onEdit={agent.data && onEdit} />
      ) : turn.run === running ? (
        <LiveAnswer run={turn.run} />
      ) : (
        <Text size="xs" c="dimmed" ta="right">
          Will be answered after the message before
        </Text>
      )}
    </Stack>
  );
  return (
    <Frame
      title={agent.data?.title ?? workflow}
      action={<IconButton label="Delete chat" icon={Trash2} onClick={askToDelete} />}
      {...{ foot, scroller }}
    >
      <Loaded query={turns}>{(all) => (all.length > 0 ? all.map(show) : <Welcome agent={agent.data} />)}</Loaded>
    </Frame>
  );
}

export function EarlierChat({ id }: { id: string }): ReactNode {
  const chat = useRead(getChat, { id });
  return chat.data ? <Conversation chat={chat.data} /> : <Pending query={chat} />;
}
