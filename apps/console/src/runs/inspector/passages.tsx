import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { placeIn, SourceLink } from '../../ui/source-list';
import { joined } from '../../ui/words';
import type { Passage } from '../readings';
import { Few, Value } from './parts';

export function Passages({ passages }: { passages: Passage[] }): ReactNode {
  return (
    <Few items={passages}>
      {(passage) => (
        <div>
          <Group justify="space-between" align="baseline" gap="0 8px">
            <Text fz={13}>
              <SourceLink source={passage} />
            </Text>
            <Text size="xs" c="dimmed">
              {joined(
                placeIn(passage),

                `version ${passage.version}`,
                `score ${passage.score.toFixed(1)}`,
              )}
            </Text>
          </Group>
          {passage.text !== undefined && <Value value={passage.text} />}
        </div>
      )}
    </Few>
  );
}
