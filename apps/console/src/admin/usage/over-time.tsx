import '@mantine/charts/styles.css';
import { BarChart } from '@mantine/charts';
import { Paper, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { UsageRow } from '#contract/execution';
import { Panel } from '../../ui/panel';
import { brief, count, money } from './figures';
import { timeline, totalOf, type Period } from './period';

const DAY = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });

const MONTH = new Intl.DateTimeFormat(undefined, { month: 'short', year: 'numeric', timeZone: 'UTC' });

const pointName = (at: string): string => (at.length > 7 ? DAY : MONTH).format(new Date(at));

function Figure({ title, value, note }: { title: string; value: string; note?: string }): ReactNode {
  return (
    <Paper withBorder p="md" role="group" aria-label={title}>
      <Text c="dimmed">{title}</Text>
      <Text fz={24} fw={600}>
        {value}
      </Text>
      {note && (
        <Text size="xs" c="dimmed">
          {note}
        </Text>
      )}
    </Paper>
  );
}

export function OverTime({ days, period }: { days: UsageRow[]; period: Period }): ReactNode {
  const { calls, inputTokens, outputTokens, cost, unpricedCalls } = totalOf(days);
  const chart = {
    h: 200,
    data: timeline(days, period).map((point) => ({ ...point, at: pointName(point.at) })),
    dataKey: 'at',
    tickLine: 'none',
    maxBarWidth: 28,
    valueFormatter: count,
    xAxisProps: { minTickGap: 28, interval: 'equidistantPreserveEnd' },
    barChartProps: { margin: { top: 12, right: 12 } },
    yAxisProps: { tickFormatter: brief, width: 44, allowDecimals: false },
  } as const;
  return (
    <>
      <SimpleGrid cols={{ base: 2, md: 4 }}>
        <Figure title="Model calls" value={count(calls)} />
        <Figure title="Input tokens" value={count(inputTokens)} />
        <Figure title="Output tokens" value={count(outputTokens)} />
        <Figure
          title="Cost"
          value={cost === null ? 'No prices' : money(cost)}
          note={cost !== null && unpricedCalls > 0 ? `Calls with no price: ${count(unpricedCalls)}` : undefined}
        />
      </SimpleGrid>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Panel title="Tokens over time">
          <BarChart
            {...chart}
            type="stacked"
            withLegend
            series={[
              { name: 'inputTokens', label: 'Input', color: 'indigo.6' },
              { name: 'outputTokens', label: 'Output', color: 'teal.5' },
            ]}
          />
        </Panel>
        <Panel title="Calls over time">
          <BarChart {...chart} withLegend series={[{ name: 'calls', label: 'Model calls', color: 'indigo.4' }]} />
        </Panel>
      </SimpleGrid>
    </>
  );
}
