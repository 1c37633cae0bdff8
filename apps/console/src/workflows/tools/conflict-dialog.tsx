import { Button, Group, Modal, Radio, SimpleGrid, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useEditor } from '../draft/design';
import type { EditorState } from '../draft/editor';
import type { Side } from '../model/merge';
import { Value } from './changed-value';
import { placeName } from './place-name';

const SIDES = { mine: 'Mine', theirs: 'Theirs' } as const;

function Choices({ clashes, settle }: NonNullable<EditorState['conflict']>): ReactNode {
  const [sides, setSides] = useState(clashes.map((): Side => 'mine'));
  return (
    <Stack>
      <Text>
        All your other changes, and theirs, are kept. Choose which stays where you both changed the same thing.
      </Text>
      {clashes.map((clash, index) => (
        <Radio.Group
          key={index}
          label={placeName(clash.place)}
          value={sides[index]}
          onChange={(side) => setSides(sides.with(index, side))}
        >
          <SimpleGrid cols={2} mt={6}>
            {(['mine', 'theirs'] as const).map((side) => (
              <Stack key={side} gap={6}>
                <Radio value={side} label={SIDES[side]} />
                {clash[side] === undefined ? <Text c="dimmed">Removed</Text> : <Value value={clash[side]} />}
              </Stack>
            ))}
          </SimpleGrid>
        </Radio.Group>
      ))}
      <Group justify="end">
        <Button onClick={() => settle(sides)}>Go on with these</Button>
      </Group>
    </Stack>
  );
}

export function ConflictDialog(): ReactNode {
  const conflict = useEditor((state) => state.conflict);
  return (
    <Modal
      opened={conflict !== undefined}
      onClose={() => undefined}
      withCloseButton={false}
      size="xl"
      zIndex={250}
      title="A colleague has changed this workflow too"
    >
      {conflict && <Choices {...conflict} />}
    </Modal>
  );
}
