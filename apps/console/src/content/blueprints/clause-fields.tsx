import {
  Autocomplete,
  Button,
  Group,
  NumberInput,
  Paper,
  Select,
  SimpleGrid,
  Stack,
  TagsInput,
  Text,
  TextInput,
} from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { LIMITS } from '#kernel';
import { IconButton } from '../../ui/icon-button';
import { Panel } from '../../ui/panel';
import { BOUNDS, rowOf, type BoostRow, type TestRow } from './clauses';

export interface BlueprintValues {
  title: string;
  code: string;
  types: string[];
  /** Each is passed by a document that passes any of its tests. */
  filters: { tests: TestRow[] }[];
  boosts: BoostRow[];
}

interface Props {
  form: UseFormReturnType<BlueprintValues>;
  readOnly: boolean;
}

const KINDS = [
  { value: 'anyOf', label: 'is any of' },
  { value: 'noneOf', label: 'is none of' },
  { value: 'range', label: 'is within' },
  { value: 'notInRange', label: 'is not within' },
  { value: 'exists', label: 'has a value' },
  { value: 'missing', label: 'has no value' },
];
const BOUND_NAMES = { gte: 'At least', lte: 'At most', gt: 'Above', lt: 'Below' };
const FIELD = { 'aria-label': 'Field', placeholder: 'Field', data: ['type', 'tags'], w: 160, flex: 'none' };

/** Letter case matters in these values, and a comma is a character like any other. */
export const EXACT = {
  splitChars: [],
  isDuplicate: (value: string, values: string[]): boolean => values.includes(value),
};
const VALUES = { ...EXACT, 'aria-label': 'Values', placeholder: 'A value, then Enter', flex: 1, miw: 0 };

const newTest = (): TestRow => rowOf({ field: '' });

function Test({
  form,
  readOnly,
  at,
  row: { kind },
  onRemove,
}: Props & { at: string; row: TestRow; onRemove: () => void }): ReactNode {
  return (
    <Group gap="xs" align="start" wrap="nowrap">
      <Autocomplete {...FIELD} {...form.getInputProps(`${at}.field`)} />
      <Select
        aria-label="Test"
        w={140}
        flex="none"
        data={KINDS}
        allowDeselect={false}
        {...form.getInputProps(`${at}.kind`)}
      />
      {(kind === 'anyOf' || kind === 'noneOf') && <TagsInput {...VALUES} {...form.getInputProps(`${at}.values`)} />}
      {(kind === 'range' || kind === 'notInRange') && (
        <SimpleGrid cols={2} spacing={6} flex={1}>
          {BOUNDS.map((name) => (
            <TextInput
              key={name}
              aria-label={BOUND_NAMES[name]}
              leftSection={
                <Text size="xs" c="dimmed">
                  {BOUND_NAMES[name]}
                </Text>
              }
              leftSectionWidth={64}
              leftSectionPointerEvents="none"
              {...form.getInputProps(`${at}.bounds.${name}`)}
            />
          ))}
        </SimpleGrid>
      )}
      {!readOnly && <IconButton label="Remove this test" icon={X} mt={4} ml="auto" onClick={onRemove} />}
    </Group>
  );
}

function Add({ label, onClick }: { label: string; onClick: () => void }): ReactNode {
  return (
    <Button size="xs" variant="default" leftSection={<Plus size={14} />} onClick={onClick}>
      {label}
    </Button>
  );
}

export function Filters({ form, readOnly }: Props): ReactNode {
  const { filters } = form.values;
  const add = !readOnly && filters.length < LIMITS.blueprintClauses && (
    <Add label="Add a filter" onClick={() => form.insertListItem('filters', { tests: [newTest()] })} />
  );
  return (
    <Panel
      title="Filters"
      description={
        'A document must pass every filter. A field is type, tags or one of a document’s own. Values compare exactly: 9 is a number, "9" is text, and a date is written 2026-01-31.'
      }
      actions={add}
    >
      {filters.map(({ tests }, index) => (
        <Paper key={index} role="group" aria-label={`Filter ${index + 1}`} withBorder p="xs" bg="var(--ground)">
          <Stack gap={6}>
            {tests.flatMap((row, place) => [
              place > 0 && (
                <Text key={`or ${place}`} size="xs" c="dimmed" fw={500} pl={4}>
                  or
                </Text>
              ),
              <Test
                key={place}
                {...{ form, readOnly, row }}
                at={`filters.${index}.tests.${place}`}
                onRemove={() =>
                  tests.length > 1
                    ? form.removeListItem(`filters.${index}.tests`, place)
                    : form.removeListItem('filters', index)
                }
              />,
            ])}
            {!readOnly && tests.length < LIMITS.filterTests && (
              <Button
                size="compact-xs"
                variant="subtle"
                w="fit-content"
                onClick={() => form.insertListItem(`filters.${index}.tests`, newTest())}
              >
                Add an alternative
              </Button>
            )}
          </Stack>
        </Paper>
      ))}
    </Panel>
  );
}

export function Boosts({ form, readOnly }: Props): ReactNode {
  const { boosts } = form.values;
  const add = !readOnly && boosts.length < LIMITS.blueprintClauses && (
    <Add label="Add a boost" onClick={() => form.insertListItem('boosts', { field: '', values: [], weight: 2 })} />
  );
  return (
    <Panel
      title="Boosts"
      description="A boost multiplies the score of the documents that match: 2 doubles it, and 0.5 halves it."
      actions={add}
    >
      {boosts.map((_, index) => (
        <Group key={index} role="group" aria-label={`Boost ${index + 1}`} gap="xs" align="start" wrap="nowrap">
          <Autocomplete {...FIELD} {...form.getInputProps(`boosts.${index}.field`)} />
          <Text c="dimmed" mt={8} flex="none">
            is any of
          </Text>
          <TagsInput {...VALUES} {...form.getInputProps(`boosts.${index}.values`)} />
          <NumberInput
            aria-label="Weight"
            leftSection="×"
            w={100}
            flex="none"
            allowNegative={false}
            hideControls
            {...form.getInputProps(`boosts.${index}.weight`)}
          />
          {!readOnly && (
            <IconButton
              label="Remove this boost"
              icon={X}
              mt={4}
              onClick={() => form.removeListItem('boosts', index)}
            />
          )}
        </Group>
      ))}
    </Panel>
  );
}
