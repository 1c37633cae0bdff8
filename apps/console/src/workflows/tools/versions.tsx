import { Badge, Box, Button, Group, Modal, Stack, Text, UnstyledButton } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { listVersions, type WorkflowVersion } from '#contract/workflows';
import { useList } from '../../api/hooks';
import { hasCode } from '../../api/problem';
import { Loaded } from '../../ui/loaded';
import { Time } from '../../ui/time';
import { useDesign, useEditor } from '../draft/design';
import { isUnsaved } from '../draft/editor';
import { Comparison, nameOf, type Choice } from './comparison';
import classes from '../designer.module.css';

function Browser({
  versions,
  more,
  onClose,
}: {
  versions: WorkflowVersion[];
  more?: () => void;
  onClose: () => void;
}): ReactNode {
  const isDraft = useEditor((state) => state.stored.revision > 0 || isUnsaved(state));
  const choices: Choice[] = [...(isDraft ? ['draft' as const] : []), ...versions.map(({ version }) => version)];
  const [wanted, choose] = useState<Choice>();
  const chosen = wanted ?? choices[0] ?? 'draft';
  return (
    <Group align="stretch" wrap="nowrap" h="62vh" gap="lg">
      <Stack w={240} flex="none" gap={2} p={2} style={{ overflowY: 'auto' }}>
        {choices.map((choice) => {
          const version = versions.find((each) => each.version === choice);
          return (
            <UnstyledButton
              key={choice}
              className={classes.row}
              py={8}
              aria-current={choice === chosen}
              onClick={() => choose(choice)}
            >
              <Box flex={1} miw={0}>
                <Group gap={6} fw={600}>
                  {nameOf(choice)}
                  {version && version === versions[0] && (
                    <Badge color="green" size="sm">
                      In force
                    </Badge>
                  )}
                </Group>
                <Text size="xs" c="dimmed" truncate>
                  {version ? <Time at={version.publishedAt} /> : 'Not published'}
                  {version?.actorCode && ` · ${version.actorCode}`}
                </Text>
                {version?.restoredFrom && (
                  <Text size="xs" c="dimmed">
                    Went back to version {version.restoredFrom}
                  </Text>
                )}
              </Box>
            </UnstyledButton>
          );
        })}
        {more && (
          <Button variant="subtle" size="xs" flex="none" onClick={more}>
            Show more
          </Button>
        )}
      </Stack>
      <Comparison key={chosen} {...{ chosen, choices, onClose }} />
    </Group>
  );
}

export function Versions({ onClose }: { onClose: () => void }): ReactNode {
  const list = useList(listVersions, { code: useDesign().code });
  return (
    <Modal opened onClose={onClose} title="Versions" size={980}>
      <Loaded query={hasCode(list.error, 'not-found') ? { ...list, data: [] } : list}>
        {(versions) => <Browser versions={versions} more={list.more} onClose={onClose} />}
      </Loaded>
    </Modal>
  );
}
