import { Button, Checkbox, Group, MultiSelect, NumberInput, Select, Stack, TextInput } from '@mantine/core';
import { Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { CUT_OFF, listBlueprints } from '#contract/retrieval';
import { useList } from '../api/hooks';
import { useMay } from '../api/session';
import { optionsOf, useDataSourceOptions } from '../content/data-source-options';
import type { Question } from './question';

interface Props {
  question: Question;
  /** Whether a connected site answers in the library's place. */
  connected: boolean;
  onAsk: (question: Question) => void;
}

/** A field that follows the address, and may be typed in meanwhile. */
function useTyped<T>(settled: T): [T, (typed: T) => void] {
  const [state, setState] = useState({ settled, typed: settled });
  if (state.settled !== settled) setState({ settled, typed: settled });
  return [state.typed, (typed) => setState({ settled, typed })];
}

export function SearchForm({ question, connected, onAsk }: Props): ReactNode {
  const [query, setQuery] = useTyped(question.query);
  const [least, setLeast] = useTyped<string | number>(question.minScore);
  const known = useList(listBlueprints, {}, { all: true, enabled: useMay()(listBlueprints) });
  const blueprints = optionsOf(known.data ?? [], question.blueprint ? [question.blueprint] : []);
  const sources = useDataSourceOptions(question.dataSources);
  const minScore = least === '' ? CUT_OFF : Number(least);
  const ask = (change: Partial<Question> = {}): void => onAsk({ ...question, query, minScore, ...change });
  return (
    <form
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        ask();
      }}
    >
      <Stack gap="xs">
        <Group gap="xs" wrap="nowrap">
          <TextInput
            type="search"
            aria-label="Query"
            placeholder="Ask a question, or type some words"
            size="md"
            flex={1}
            autoFocus
            leftSection={<Search />}
            value={query}
            onChange={(event) => setQuery(event.target.value)}
          />
          <Button type="submit" size="md">
            Search
          </Button>
        </Group>
        <Group gap="xs" align="end">
          {sources.length > 0 && (
            <MultiSelect
              label="Data sources"
              size="xs"
              w={240}
              placeholder={question.dataSources.length > 0 ? undefined : 'None: search the library'}
              searchable
              data={sources}
              value={question.dataSources}
              onChange={(dataSources) => ask({ dataSources })}
            />
          )}
          {blueprints.length > 0 && (
            <Select
              label="Blueprint"
              size="xs"
              w={200}
              data={[{ value: '', label: 'None' }, ...blueprints]}
              value={question.blueprint ?? ''}
              onChange={(code) => ask({ blueprint: code ?? undefined })}
            />
          )}
          <NumberInput
            label="Minimum score"
            size="xs"
            w={110}
            allowNegative={false}
            hideControls
            value={least}
            onChange={setLeast}
            onBlur={() => minScore !== question.minScore && ask()}
          />
          {(connected || question.local) && (
            <Checkbox
              label="Search the library, not the connected site"
              size="xs"
              mb={6}
              checked={question.local}
              onChange={(event) => ask({ local: event.target.checked })}
            />
          )}
        </Group>
      </Stack>
    </form>
  );
}
