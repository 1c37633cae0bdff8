import { Button, Group, Paper, SimpleGrid, Stack, Text, Textarea } from '@mantine/core';
import { randomId } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Square } from 'lucide-react';
import { useRef, type KeyboardEvent, type ReactNode, type Ref } from 'react';
import type { Agent } from '#contract/agents';
import { cancelRun, createChat, messageVariableOf, startRun } from '#contract/execution';
import { call } from '../api/client';
import { useCommand } from '../api/hooks';
import { ProblemAlert } from '../ui/problem-alert';
import classes from './chat.module.css';
import { useDraft } from './drafts';
import { rereadChats } from './live-turn';

const NO_VALUES: [string, string][] = [];

interface Props {
  agent: Agent;
  /** Without one, the first message begins it. */
  chat?: string;
  /** The run of the turn that is under way. */
  running?: string;
  text: string;
  setText: (text: string) => void;
  onSent: (chat: string) => void;
  field?: Ref<HTMLTextAreaElement>;
}

export function Composer({ agent, chat, running, text, setText, onSent, field }: Props): ReactNode {
  const [variable, ...others] = agent.inputVariables.filter((name) => messageVariableOf([name]));
  const [entries, setEntries] = useDraft(`variables ${agent.code}`, NO_VALUES);
  const values = new Map(entries);
  const begun = useRef(chat);
  // Sending the same again, after a reply that was lost on its way, starts no second run.
  const attempt = useRef<{ body: string; key: string }>(undefined);

  const stop = useCommand(cancelRun);
  const send = useMutation({
    mutationFn: async () => {
      const id = (begun.current ??= (await call(createChat, { agent: agent.code })).id);
      const valueOf = (name: string): string =>
        name === variable ? text : others.includes(name) ? (values.get(name) ?? '') : id;
      const input = Object.fromEntries(agent.inputVariables.map((name) => [name, valueOf(name)]));
      const body = JSON.stringify(input);
      if (attempt.current?.body !== body) attempt.current = { body, key: randomId(`${Date.now()}-`) };
      await call(startRun, { agent: agent.code, chat: id, input, idempotencyKey: attempt.current.key });
      attempt.current = undefined;
      setText('');
      void rereadChats();
      return id;
    },
  });

  const ready = !send.isPending && (variable === undefined || text.trim() !== '');
  const submit = (event: { preventDefault: () => void }): void => {
    event.preventDefault();
    if (ready) send.mutate(undefined, { onSuccess: (id) => onSent(id) });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing) submit(event);
  };

  return (
    <Stack component="form" gap="xs" onSubmit={submit}>
      <ProblemAlert error={send.error} />
      {others.length > 0 && (
        <SimpleGrid
          cols={{ base: 2, sm: Math.min(4, Math.max(2, others.length)) }}
          spacing="xs"
          mah="30dvh"
          style={{ overflowY: 'auto' }}
        >
          {others.map((name) => (
            <Textarea
              key={name}
              label={name}
              size="xs"
              autosize
              maxRows={4}
              value={values.get(name) ?? ''}
              onChange={(event) => setEntries([...new Map(values).set(name, event.target.value)])}
            />
          ))}
        </SimpleGrid>
      )}
      <Paper withBorder radius="lg" shadow="xs" p={8} pl="md" className={classes.composer}>
        <Group align="end" gap="xs" wrap="nowrap">
          {variable === undefined ? (
            <Text c="dimmed" flex={1} py={7}>
              This agent takes no message.
            </Text>
          ) : (
            <Textarea
              ref={field}
              aria-label="Message"
              placeholder={others.length > 0 ? `Your message (${variable})` : 'Write a message'}
              variant="unstyled"
              flex={1}
              autosize
              maxRows={10}
              autoFocus
              readOnly={send.isPending}
              value={text}
              onChange={(event) => setText(event.target.value)}
              onKeyDown={onKeyDown}
            />
          )}
          {running && (
            <Button
              variant="default"
              leftSection={<Square size={12} fill="currentColor" />}
              loading={stop.isPending}
              onClick={() => stop.mutate({ id: running })}
            >
              Stop
            </Button>
          )}
          <Button type="submit" leftSection={<ArrowUp />} disabled={!ready}>
            {variable === undefined ? 'Run' : 'Send'}
          </Button>
        </Group>
      </Paper>
    </Stack>
  );
}
