import { Button, Group, Select, Stack, TagsInput } from '@mantine/core';
import { ListFilter } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { listAuditLog, RunStatus } from '#contract/execution';
import { useMay } from '../../api/session';
import { useParameters } from '../../ui/address';
import { FilterInput } from '../../ui/filter-input';
import { sentence } from '../../ui/words';
import { useAgentTitles } from '../use-agent-titles';
import { selectionOf, type Filter } from './selection';

const RARE: Filter[] = ['workflow', 'version', 'user', 'approver', 'document'];
const STATUSES = RunStatus.options.map((value) => ({ value, label: sentence(value) }));

export function Filters(): ReactNode {
  const [search, set] = useParameters();
  const selection = selectionOf(search);
  const [asked, setAsked] = useState(false);
  const seesOthers = useMay()(listAuditLog);
  const titles = new Map(useAgentTitles());
  if (selection.agent && !titles.has(selection.agent)) titles.set(selection.agent, selection.agent);
  const all = asked || RARE.some((name) => name in selection);

  const typed = (name: Filter) => ({
    w: 144,
    value: search.get(name) ?? '',
    onChange: (value: string) => set({ [name]: value }),
  });
  const day = (name: Filter): string => (search.get(name)?.includes('T') ? 'text' : 'date');
  const picker = { placeholder: 'Any', clearable: true };

  return (
    <Stack gap="xs" role="search" aria-label="Filters">
      <Group gap="xs" align="end">
        <Select
          {...picker}
          label="Agent"
          w={184}
          searchable
          nothingFoundMessage="No such agent"
          data={[...titles].map(([code, label]) => ({ value: code ?? '', label }))}
          value={selection.agent ?? null}
          onChange={(agent) => set({ agent })}
        />
        <Select
          {...picker}
          label="Status"
          w={136}
          data={STATUSES}
          value={selection.status ?? null}
          onChange={(status) => set({ status })}
        />
        <TagsInput
          label="Labels"
          placeholder={selection.label ? undefined : 'name:value'}
          flex="1 1 100px"
          styles={{ inputField: { minWidth: 40 } }}
          splitChars={[]}
          value={selection.label ?? []}
          onChange={(label) => set({ label })}
        />
        <FilterInput label="From (UTC)" type={day('from')} {...typed('from')} />
        <FilterInput label="To (UTC)" type={day('to')} {...typed('to')} />
        {!all && (
          <Button variant="default" px="sm" leftSection={<ListFilter />} onClick={() => setAsked(true)}>
            More filters
          </Button>
        )}
      </Group>
      {all && (
        <Group gap="xs" align="end">
          <FilterInput label="Workflow" placeholder="Code" {...typed('workflow')} />
          <FilterInput label="Version" type="number" placeholder="Any" {...typed('version')} />
          {(seesOthers || selection.user) && <FilterInput label="User" placeholder="Code" {...typed('user')} />}
          <FilterInput label="Approved by" placeholder="User’s code" {...typed('approver')} />
          <FilterInput label="Drew on document" placeholder="Code" {...typed('document')} />
        </Group>
      )}
    </Stack>
  );
}
