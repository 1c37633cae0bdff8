import { Box, Group, Text, UnstyledButton } from '@mantine/core';
import { ChevronDown, ChevronUp, CircleCheck } from 'lucide-react';
import { use, type ReactNode } from 'react';
import { counted } from '../../ui/words';
import { RemarksContext } from '../draft/remarks';
import { SeverityIcon } from '../sidebar/remark-list';
import { useActions } from './use-actions';
import classes from '../designer.module.css';

/** All that is wrong, under the diagram. Each line leads to its node. */
export function Problems({ opened, onToggle }: { opened: boolean; onToggle: () => void }): ReactNode {
  const remarks = use(RemarksContext);
  const { goTo } = useActions();
  const counts = [...Map.groupBy(remarks ?? [], ({ severity }) => severity)];
  const Chevron = opened ? ChevronDown : ChevronUp;
  return (
    <section className={classes.problems} aria-label="Problems">
      <Box role="status" px={8} py={4} h={36}>
        {remarks?.length === 0 && (
          <Group gap={8} px={8} py={4} c="dimmed" fz={13}>
            <CircleCheck color="var(--mantine-color-green-text)" />
            No problems
          </Group>
        )}
        {counts.length > 0 && (
          <UnstyledButton className={classes.row} aria-expanded={opened} onClick={onToggle}>
            {counts.map(([severity, all]) => (
              <Group key={severity} gap={8} mr={8} fw={500} flex="none">
                <SeverityIcon severity={severity} />
                {counted(all.length, severity)}
              </Group>
            ))}
            <Text flex={1} fz={13} c="dimmed" truncate>
              {!opened && remarks?.[0]?.message}
            </Text>
            <Chevron />
          </UnstyledButton>
        )}
      </Box>
      {opened && counts.length > 0 && (
        <Box mah={168} px={8} pb={6} style={{ overflowY: 'auto' }}>
          {remarks?.map(({ severity, message, node }, index) => (
            <UnstyledButton key={index} className={classes.row} onClick={() => node !== undefined && goTo(node)}>
              <SeverityIcon severity={severity} />
              <span style={{ overflowWrap: 'anywhere' }}>{message}</span>
            </UnstyledButton>
          ))}
        </Box>
      )}
    </section>
  );
}
