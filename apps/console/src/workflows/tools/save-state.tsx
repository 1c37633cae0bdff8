import { Badge, Group, Text, Tooltip } from '@mantine/core';
import { CloudAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDesign, useEditor } from '../draft/design';
import { isUnsaved } from '../draft/editor';

/** Where the work stands: published, saved as the draft, or only in this browser. */
export function SaveState(): ReactNode {
  const { readOnly } = useDesign();
  const unsaved = useEditor(isUnsaved);
  const hasDraft = useEditor(({ stored }) => stored.revision > 0);
  const version = useEditor(({ published }) => published.version);
  const failure = useEditor((state) => state.failure);
  const hasText = useEditor(({ source }) => source !== undefined);
  const isDraft = unsaved || hasDraft;
  return (
    <Group gap={8} wrap="nowrap" flex="1 0 auto" role="status">
      <Badge color={isDraft ? 'yellow' : 'green'} flex="none">
        {isDraft ? 'Draft' : `Version ${version}`}
      </Badge>
      {readOnly && <Badge color="gray">Read-only</Badge>}
      {unsaved && failure ? (
        <Tooltip label={failure.message} multiline maw={360}>
          <Group gap={4} wrap="nowrap" fz="xs" c="var(--mantine-color-error)" tabIndex={0}>
            <CloudAlert size={14} />
            Kept in this browser only
          </Group>
        </Tooltip>
      ) : (
        <Text size="xs" c="dimmed">
          {hasText ? 'The source has text that is not read yet' : unsaved ? 'Saving…' : hasDraft && 'Saved'}
        </Text>
      )}
    </Group>
  );
}
