import { Button, Group, Select, Stack, TagsInput, TextInput } from '@mantine/core';
import { ListFilter } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { listAuditLog, RunStatus } from '#contract/execution';
import { sentence } from '../../api/problem';
import { useMay } from '../../api/session';
import { useAgentTitles } from '../use-agent-titles';
import { selectionOf, type Filter } from './selection';

const RARE: Filter[] = ['workflow', 'version', 'user', 'approver', 'document'];
const STATUSES = RunStatus.options.map((value) => ({ value, label: sentence(value) }));

interface TypedProps {
  label: string;
  type?: string;
  placeholder?: string;
  value: string;
  onChange: (value: string) => void;
}

/** It applies on Enter or on leaving, as half a code matches nothing. A whole date applies at once. */
function Typed({ value, onChange, ...rest }: TypedProps): ReactNode {
  const [typed, setTyped] = useState({ over: value, text: value });
  if (typed.over !== value) setTyped({ over: value, text: value });
  const apply = (text: string): void => {
    if (text.trim() !== value) onChange(text.trim());
  };
  return (
    <TextInput
      {...rest}
      w={144}
      value={typed.text}
      onChange={({ currentTarget: { value: text } }) => {
        setTyped({ over: value, text });
        if (rest.type === 'date' && /^[1-9]/.test(text)) apply(text);
      }}
      onBlur={() => apply(typed.text)}
      onKeyDown={({ key }) => key === 'Enter' && apply(typed.text)}
    />
  );
}

export function Filters(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const selection = selectionOf(search);
  const [asked, setAsked] = useState(false);
  const seesOthers = useMay()(listAuditLog);
  const titles = new Map(useAgentTitles());
  if (selection.agent && !titles.has(selection.agent)) titles.set(selection.agent, selection.agent);
  const all = asked || RARE.some((name) => name in selection);

  const set = (name: Filter, value: string | string[] | null): void => {
    // The router's copy lags behind when one field is left by a click on the next.
    const next = new URLSearchParams(location.search);
    next.delete(name);
    for (const each of [value].flat()) if (each) next.append(name, each);
    setSearch(next, { replace: true });
  };
  const typed = (name: Filter): Pick<TypedProps, 'value' | 'onChange'> => ({
    value: search.get(name) ?? '',
    onChange: (value) => set(name, value),
  });
  const day = (name: Filter): string => (search.get(name)?.includes('T') ? 'text' : 'date');
  const picker = { placeholder: 'Any', clearable: true };

  return (
    <Stack gap="xs" role="search" aria-label="Filters">
      <Group gap="xs" align="end">
        <Select
          {...picker}
          label="Agent"
          w={200}
          searchable
          nothingFoundMessage="No such agent"
          data={[...titles].map(([code, label]) => ({ value: code ?? '', label }))}
          value={selection.agent ?? null}
          onChange={(code) => set('agent', code)}
        />
        <Select
          {...picker}
          label="Status"
          w={144}
          data={STATUSES}
          value={selection.status ?? null}
          onChange={(status) => set('status', status)}
        />
        <TagsInput
          label="Labels"
          placeholder={selection.label ? undefined : 'name:value'}
          flex="1 1 120px"
          splitChars={[]}
          value={selection.label ?? []}
          onChange={(labels) => set('label', labels)}
        />
        <Typed label="From (UTC)" type={day('from')} {...typed('from')} />
        <Typed label="To (UTC)" type={day('to')} {...typed('to')} />
        {!all && (
          <Button variant="default" leftSection={<ListFilter />} onClick={() => setAsked(true)}>
            More filters
          </Button>
        )}
      </Group>
      {all && (
        <Group gap="xs" align="end">
          <Typed label="Workflow" placeholder="Code" {...typed('workflow')} />
          <Typed label="Version" type="number" placeholder="Any" {...typed('version')} />
          {(seesOthers || selection.user) && <Typed label="User" placeholder="Code" {...typed('user')} />}
          <Typed label="Approved by" placeholder="User’s code" {...typed('approver')} />
          <Typed label="Drew on document" placeholder="Code" {...typed('document')} />
        </Group>
      )}
    </Stack>
  );
}
