import '@mantine/charts/styles.css';
import { BarChart } from '@mantine/charts';
import { Group, Paper, Progress, SegmentedControl, Select, SimpleGrid, Text } from '@mantine/core';
import { ChartColumn } from 'lucide-react';
import type { ReactNode } from 'react';
import type { listInstallationUsage, listUsage, UsageRow } from '#contract/execution';
import { useList, type List } from '../../api/hooks';
import { sentence } from '../../api/problem';
import type { Input } from '../../api/request';
import { Empty } from '../../ui/empty';
import { ListTable } from '../../ui/list-table';
import { Loaded } from '../../ui/loaded';
import { Page } from '../../ui/page';
import { Panel } from '../../ui/panel';
import { Faint } from '../forms/facts';
import { FilterInput, useFilters } from '../forms/filters';
import { brief, count, money } from './figures';
import { timeline, totalOf, usualPeriods, type Period, type Totals } from './period';

type Grouping = 'tenant' | 'agent' | 'user' | 'model' | 'day';

const DAY = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });
const MONTH = new Intl.DateTimeFormat(undefined, { month: 'short', year: 'numeric', timeZone: 'UTC' });
const pointName = (at: string): string => (at.length > 7 ? DAY : MONTH).format(new Date(at));
const tokensOf = ({ inputTokens, outputTokens }: Totals): number => inputTokens + outputTokens;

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

function OverTime({ days, period }: { days: UsageRow[]; period: Period }): ReactNode {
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

function Breakdown({ by, list }: { by: Grouping; list: List<UsageRow> }): ReactNode {
  const rows = by === 'day' ? list.data : list.data?.toSorted((a, b) => tokensOf(b) - tokensOf(a));
  const all = tokensOf(totalOf(rows ?? [])) || 1;
  return (
    <ListTable
      label={`Usage by ${by}`}
      list={{ ...list, data: rows, more: undefined }}
      keyOf={(row) => row.userId ?? row[by] ?? ''}
      columns={[
        {
          title: sentence(by),
          cell: (row) => row[by] ?? <Faint>{by === 'user' ? 'A deleted user' : 'Unknown'}</Faint>,
        },
        {
          title: 'Share of tokens',
          width: 240,
          cell: (row) => <Progress aria-label="Share of tokens" color="indigo.6" value={(100 * tokensOf(row)) / all} />,
        },
        { title: 'Calls', right: true, cell: ({ calls }) => count(calls) },
        { title: 'Input tokens', right: true, cell: ({ inputTokens }) => count(inputTokens) },
        { title: 'Output tokens', right: true, cell: ({ outputTokens }) => count(outputTokens) },
        { title: 'Cost', right: true, cell: ({ cost }) => (cost === null ? <Faint>No price</Faint> : money(cost)) },
      ]}
      empty={null}
    />
  );
}

type Reading = typeof listUsage | typeof listInstallationUsage;

interface Props {
  operation: Reading;
  /** Those that the operation takes, beside the day. */
  groups: [Grouping, ...Grouping[]];
}

export function UsageReport({ operation, groups }: Props): ReactNode {
  const [search, set] = useFilters();
  const usual = usualPeriods(Date.now());
  const period = {
    from: search.get('from') ?? usual['Last 30 days']?.from ?? '',
    to: search.get('to') ?? usual['Last 30 days']?.to ?? '',
  };
  const named = Object.entries(usual).find(([, { from, to }]) => from === period.from && to === period.to)?.[0];
  const offered = [...groups, 'day' as const];
  const by = offered.find((name) => name === search.get('by')) ?? groups[0];
  const days = useList(operation, { ...period, by: ['day'] }, { all: true });
  const grouped = useList(operation, { ...period, by: [by] } as Input<Reading>, { all: true });
  const picker = (
    <>
      <Select
        aria-label="Period"
        w={150}
        placeholder="Chosen days"
        data={Object.keys(usual)}
        value={named ?? null}
        allowDeselect={false}
        onChange={(name) => set({ ...usual[name ?? ''] })}
      />
      <FilterInput type="date" aria-label="From" value={period.from} onChange={(from) => set({ from })} />
      <FilterInput type="date" aria-label="To" value={period.to} onChange={(to) => set({ to })} />
    </>
  );
  const nothing = (
    <Paper withBorder>
      <Empty icon={ChartColumn} title="No model was called in this period">
        Choose other days, or come back once an agent has run.
      </Empty>
    </Paper>
  );
  return (
    <Page title="Usage" description="Calls to models, and their tokens. Days are in UTC." actions={picker}>
      <Loaded query={days}>
        {(rows) =>
          rows.length === 0 ? (
            nothing
          ) : (
            <>
              <OverTime days={rows} period={period} />
              <Group>
                <SegmentedControl
                  aria-label="Group by"
                  data={offered.map((value) => ({ value, label: `By ${value}` }))}
                  value={by}
                  onChange={(value) => set({ by: value })}
                />
              </Group>
              <Breakdown by={by} list={grouped} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
