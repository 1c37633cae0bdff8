import { Group, Paper, Progress, SegmentedControl, Select } from '@mantine/core';
import { ChartColumn } from 'lucide-react';
import type { ReactNode } from 'react';
import type { listInstallationUsage, listUsage, UsageRow } from '#contract/execution';
import { useList, type List } from '../../api/hooks';
import type { Input } from '../../api/request';
import { useParameters } from '../../ui/address';
import { Faint } from '../../ui/cells';
import { Empty } from '../../ui/empty';
import { FilterInput } from '../../ui/filter-input';
import { ListTable } from '../../ui/list-table';
import { Loaded } from '../../ui/loaded';
import { Page } from '../../ui/page';
import { sentence } from '../../ui/words';
import { count, money } from './figures';
import { OverTime } from './over-time';
import { totalOf, usualPeriods, type Totals } from './period';

type Grouping = 'tenant' | 'agent' | 'user' | 'model' | 'day';

const tokensOf = ({ inputTokens, outputTokens }: Totals): number => inputTokens + outputTokens;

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
  const [search, set] = useParameters();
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
