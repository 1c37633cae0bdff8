import { Button, Stack, Text, Textarea } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { commentOnTask, type TaskView } from '#contract/execution';
import { LIMITS } from '#kernel';
import { useCommand } from '../api/hooks';
import { Panel } from '../ui/panel';
import { Time } from '../ui/time';

export function Comments({ task: { id, comments }, writable }: { task: TaskView; writable: boolean }): ReactNode {
  const [text, setText] = useState('');
  const add = useCommand(commentOnTask, { onSuccess: () => setText('') });
  if (comments.length === 0 && !writable) return null;
  return (
    <Panel title="Comments">
      {comments.map(({ user, at, text: said }, index) => (
        <div key={index} style={{ overflowWrap: 'anywhere' }}>
          <Text size="xs" c="dimmed">
            {user} · <Time at={at} />
          </Text>
          <Text style={{ whiteSpace: 'pre-wrap' }}>{said}</Text>
        </div>
      ))}
      {writable && (
        <Stack gap="xs" align="start">
          <Textarea
            aria-label="Note to the others"
            placeholder="Write to the others, without deciding"
            w="100%"
            autosize
            minRows={2}
            maxLength={LIMITS.noteLength}
            readOnly={add.isPending}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
          <Button
            size="xs"
            variant="default"
            disabled={!text.trim()}
            loading={add.isPending}
            onClick={() => add.mutate({ id, text })}
          >
            Add comment
          </Button>
        </Stack>
      )}
    </Panel>
  );
}
