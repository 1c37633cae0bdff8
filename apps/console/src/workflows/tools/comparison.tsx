import { Badge, Button, Group, NativeSelect, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { restoreVersion } from '#contract/workflows';
import { useCommand } from '../../api/hooks';
import { Loaded } from '../../ui/loaded';
import { tell } from '../../ui/tell';
import { useDesign, useEditor } from '../draft/design';
import { edit } from '../draft/editor';
import { readVersion } from '../draft/server-copy';
import { differences } from '../model/differences';
import { NOTHING } from '../model/edits';
import { same, type Fields } from '../model/flow';
import { ChangedValue } from './changed-value';
import { placeName } from './place-name';

export type Choice = number | 'draft';

export const nameOf = (choice: Choice): string => (choice === 'draft' ? 'The draft' : `Version ${choice}`);

function Changes({ before, after }: { before: Fields; after: Fields }): ReactNode {
  const found = differences(before, after);
  if (found.length === 0)
    return <Text c="dimmed">{same(before, after) ? 'They are the same.' : 'Only the layout differs.'}</Text>;
  return found.map((change, index) => {
    const [what, color] =
      change.before === undefined
        ? ['Added', 'green']
        : change.after === undefined
          ? ['Removed', 'red']
          : ['Changed', 'blue'];
    return (
      <Stack key={index} gap={6}>
        <Group gap="xs" wrap="nowrap">
          <Badge color={color} flex="none">
            {what}
          </Badge>
          <Text fw={500} style={{ overflowWrap: 'anywhere' }}>
            {placeName(change.place)}
          </Text>
        </Group>
        {(change.place.fields.length > 0 || change.place.parts.length === 0) && <ChangedValue {...change} />}
      </Stack>
    );
  });
}

export function Comparison({
  chosen,
  choices,
  onClose,
}: {
  chosen: Choice;
  choices: Choice[];
  onClose: () => void;
}): ReactNode {
  const { code, editor, keeper, readOnly } = useDesign();
  const inForce = useEditor(({ published }) => published.version);
  const [other, setOther] = useState(choices[choices.indexOf(chosen) + 1] ?? 0);
  const read = (choice: Choice): Promise<Fields> | Fields =>
    choice === 'draft' ? editor.getState().definition : readVersion(code, choice);
  const pair = useQuery({
    queryKey: ['versions', code, other, chosen],
    queryFn: async () => ({ before: await read(other), after: await read(chosen) }),
    gcTime: 0,
  });
  const restore = useCommand(restoreVersion, {
    async onSuccess({ version }) {
      const kept = choices.includes('draft') ? ' Your draft is kept.' : '';
      tell(`${nameOf(chosen)} is in force again, as version ${version}.${kept}`);
      await keeper.save();
      onClose();
    },
  });
  const others = choices
    .filter((choice) => choice !== chosen)
    .map((choice) => ({ value: String(choice), label: nameOf(choice) }));
  return (
    <Stack flex={1} miw={0} gap="sm">
      <Group gap="xs">
        <Text fw={600}>{nameOf(chosen)}</Text>
        <Text c="dimmed">compared with</Text>
        <NativeSelect
          size="xs"
          aria-label="Compared with"
          data={[...others, { value: '0', label: 'Nothing' }]}
          value={String(other)}
          onChange={({ currentTarget: { value } }) => setOther(value === 'draft' ? value : Number(value))}
        />
      </Group>
      <Stack flex={1} gap="sm" tabIndex={0} role="region" aria-label="Differences" style={{ overflowY: 'auto' }}>
        <Loaded query={pair}>{(both) => <Changes {...both} />}</Loaded>
      </Stack>
      {!readOnly && chosen !== 'draft' && (
        <Group justify="end" gap="xs">
          <Button
            variant="default"
            disabled={!pair.data}
            onClick={() => {
              if (pair.data) edit(editor, pair.data.after, { selection: NOTHING });
              onClose();
            }}
          >
            Use as the draft
          </Button>
          {chosen !== inForce && (
            <Button
              loading={restore.isPending}
              onClick={() => restore.mutate({ code, version: chosen, ifMatch: String(inForce) })}
            >
              Go back to version {chosen}
            </Button>
          )}
        </Group>
      )}
    </Stack>
  );
}
