import { Button, Group, Menu, Select, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { ChevronRight, Download, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { exportAuditLog, listAuditLog, type AuditFilter } from '#contract/execution';
import { distinct } from '#kernel';
import { download } from '../../api/files';
import { useList } from '../../api/hooks';
import { useParameters } from '../../ui/address';
import { Empty } from '../../ui/empty';
import { FilterInput } from '../../ui/filter-input';
import { IconButton } from '../../ui/icon-button';
import { ListTable } from '../../ui/list-table';
import { Page } from '../../ui/page';
import { tellError } from '../../ui/tell';
import { Time } from '../../ui/time';
import { inWords } from '../../ui/words';
import { actorOf, Deed, EntryDialog } from './entry';
import { DEEDS, gistOf } from './wording';

const FILTERS = ['actor', 'type', 'kind', 'code', 'run', 'from', 'to'] as const;
const KINDS =
  'agent blueprint chat data-source document erasure hold issuer model-provider run secret trigger user webhook workflow';

/** With the one that the address names, whatever it is. */
const choices = (names: string[], chosen: string | undefined): { value: string; label: string }[] =>
  distinct([...names, ...(chosen ? [chosen] : [])]).map((value) => ({ value, label: inWords(value) }));

function Export({ filter }: { filter: AuditFilter }): ReactNode {
  const saving = useMutation({
    mutationFn: (format: 'csv' | 'jsonl') => download(exportAuditLog, { ...filter, format }, `audit-log.${format}`),
    onError: tellError,
  });
  return (
    <Menu>
      <Menu.Target>
        <Button variant="default" leftSection={<Download />} loading={saving.isPending}>
          Export
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item onClick={() => saving.mutate('csv')}>As CSV</Menu.Item>
        <Menu.Item onClick={() => saving.mutate('jsonl')}>As JSON Lines</Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

export function AuditLog(): ReactNode {
  const [search, set] = useParameters();
  const filter: AuditFilter = Object.fromEntries(FILTERS.map((name) => [name, search.get(name) || undefined]));
  const filtered = FILTERS.some((name) => filter[name]);
  const list = useList(listAuditLog, filter);
  const opened = list.data?.find(({ hash }) => hash === search.get('entry'));
  const field = (name: keyof AuditFilter) => ({
    value: filter[name] ?? '',
    onChange: (value: string) => set({ [name]: value }),
  });
  const picker = { searchable: true, clearable: true, placeholder: 'Any' };
  return (
    <Page
      title="Audit log"
      description="Every change, and every read of another person's run. An export has all that match the filters."
      actions={<Export filter={filter} />}
    >
      <Group gap="xs" align="end" role="search">
        <FilterInput label="Who" placeholder="A user's code" flex="1 1 110px" {...field('actor')} />
        <Select
          label="Event"
          flex="2 1 150px"
          {...picker}
          data={choices(Object.keys(DEEDS), filter.type)}
          value={filter.type ?? null}
          onChange={(type) => set({ type })}
        />
        <Select
          label="Kind of thing"
          flex="1 1 130px"
          {...picker}
          data={choices(KINDS.split(' '), filter.kind)}
          value={filter.kind ?? null}
          onChange={(kind) => set({ kind, code: null })}
        />
        {filter.kind && <FilterInput label="Its code or id" flex="1 1 110px" {...field('code')} />}
        {filter.run && <FilterInput label="Run" flex="1 1 110px" {...field('run')} />}
        <FilterInput type="date" label="From (UTC)" {...field('from')} />
        <FilterInput type="date" label="To (UTC)" {...field('to')} />
        {filtered && (
          <Button variant="subtle" px="xs" onClick={() => set(Object.fromEntries(FILTERS.map((name) => [name, null])))}>
            Clear
          </Button>
        )}
      </Group>
      <ListTable
        label="Audit log"
        list={list}
        keyOf={({ hash }) => hash}
        columns={[
          { title: 'When', width: 170, cell: ({ at }) => <Time at={at} /> },
          { title: 'Who', width: 140, cell: actorOf },
          { title: 'What', width: 320, cell: (entry) => <Deed entry={entry} /> },
          {
            title: 'Details',
            cell: (entry) => (
              <Text c="dimmed" lineClamp={1}>
                {gistOf(entry)}
              </Text>
            ),
          },
          {
            title: 'Open',
            untitled: true,
            width: 56,
            cell: ({ hash }) => (
              <IconButton
                label="Show the whole entry"
                size="sm"
                display="flex"
                icon={ChevronRight}
                onClick={() => set({ entry: hash })}
              />
            ),
          },
        ]}
        empty={
          <Empty icon={ScrollText} title="No entry matches">
            Clear a filter, or choose other days.
          </Empty>
        }
      />
      {opened && <EntryDialog entry={opened} onClose={() => set({ entry: null })} />}
    </Page>
  );
}
