import { Anchor, Badge, Button, Group, Paper, SimpleGrid, Stack, Text } from '@mantine/core';
import { History } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { BacktestItem, BacktestReport } from '#contract/execution';
import { Empty } from '../../ui/empty';
import { path } from '../../ui/paths';
import { counted, sentence } from '../../ui/words';
import { useDesign } from '../draft/design';
import { flowAt, labelOf, nodeIn, placeOf } from '../model/flow';
import { ChangedValue } from './changed-value';

const OUTCOMES = {
  same: { count: 'same', label: 'The same', color: 'green' },
  'changed-path': { count: 'changedPath', label: 'Another path', color: 'orange' },
  'changed-output': { count: 'changedOutput', label: 'Another output', color: 'yellow' },
  diverged: { count: 'diverged', label: 'Asks something new', color: 'violet' },
  skipped: { count: 'skipped', label: 'Skipped', color: 'gray' },
} as const;

const PAGE = 20;

function Item({ item }: { item: BacktestItem }): ReactNode {
  const { definition } = useDesign().editor.getState();
  const named = (id: string): string => {
    const place = placeOf(definition, id);
    const flow = place && flowAt(definition, place.groups);
    return labelOf((flow && nodeIn(flow, place.id)) ?? { id });
  };
  const way = ({ to }: { to: string[] }): string => to.map(named).join(' and ') || 'nothing';
  const { label, color } = OUTCOMES[item.outcome];
  return (
    <Paper withBorder p="sm">
      <Stack gap={6} style={{ overflowWrap: 'anywhere' }}>
        <Group justify="space-between">
          <Badge color={color}>{label}</Badge>
          <Anchor component={Link} to={path`/runs/${item.run}`} target="_blank">
            Open the run
          </Anchor>
        </Group>
        {item.path && (
          <Text>
            After <b>{named(item.path.node)}</b> it went to <b>{way(item.path.was)}</b>, and would now go to{' '}
            <b>{way(item.path.now)}</b>.
          </Text>
        )}
        {item.request && (
          <>
            <Text>
              <b>{named(item.request.node)}</b> would ask something that has no recorded answer:
            </Text>
            <ChangedValue before={item.request.was ?? undefined} after={item.request.now} />
          </>
        )}
        {item.result && <ChangedValue before={item.result.was} after={item.result.now} />}
        {item.reason && <Text c="dimmed">{sentence(item.reason)}</Text>}
      </Stack>
    </Paper>
  );
}

export function Report({
  report: { counts, items, total, liveCalls, liveTokens },
}: {
  report: BacktestReport;
}): ReactNode {
  const [shown, setShown] = useState(PAGE);
  if (total === 0) {
    return (
      <Empty icon={History} title="No runs to test against">
        Once a published version has run, a backtest shows what the draft would have done differently.
      </Empty>
    );
  }
  const tested = Object.values(counts).reduce((sum, count) => sum + count);
  return (
    <>
      <SimpleGrid cols={5} spacing="xs" role="list" aria-label="Outcomes">
        {Object.values(OUTCOMES).map(({ count, label, color }) => (
          <Paper key={count} withBorder p="xs" role="listitem">
            <Text fz={22} fw={600} c={counts[count] > 0 ? `var(--mantine-color-${color}-text)` : 'dimmed'}>
              {counts[count].toLocaleString()}
            </Text>
            <Text size="xs" c="dimmed">
              {label}
            </Text>
          </Paper>
        ))}
      </SimpleGrid>
      <Text c="dimmed">
        {tested < total ? `The newest ${tested.toLocaleString()} of ${counted(total, 'run')}` : counted(total, 'run')}{' '}
        tested
        {liveCalls > 0 && `, with ${counted(liveCalls, 'live call')} of ${counted(liveTokens, 'token')}`}.
      </Text>
      {items.slice(0, shown).map((item) => (
        <Item key={item.run} item={item} />
      ))}
      {items.length > shown && (
        <Button variant="subtle" onClick={() => setShown(shown + PAGE)}>
          Show more
        </Button>
      )}
    </>
  );
}
