import { Autocomplete, Group, NativeSelect } from '@mantine/core';
import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { isObject } from '#kernel';
import { IconButton } from '../../ui/icon-button';
import { fieldsOf, listOf, parsed, textOf, type Fields } from '../model/flow';
import { AddButton } from './add-button';
import type { FieldProps } from './field';
import { JsonField } from './json-field';

const TYPES = ['string', 'json'];
const isRow = (row: unknown): boolean =>
  isObject(row) && typeof row.name === 'string' && TYPES.includes(textOf(row.type ?? 'string'));

/** Input or output variables. */
export function VariablesField({ known, ...field }: FieldProps & { known: string[] }): ReactNode {
  const value = parsed(field.value) ?? [];
  const stored = listOf(value).map(fieldsOf);
  // A row with no name would make the whole list declare nothing, so it is stored only once it has one.
  const [blankAt, setBlankAt] = useState<number>();
  const rows = blankAt === undefined ? stored : stored.toSpliced(blankAt, 0, { name: '', type: 'string' });
  const put = (next: Fields[]): void => {
    const blank = next.findIndex(({ name }) => name === '');
    setBlankAt(blank < 0 ? undefined : blank);
    const named = next.filter(({ name }) => name !== '');
    if (named.length + stored.length > 0) field.onChange(named.length > 0 ? named : undefined);
  };
  return (
    <JsonField
      {...field}
      form="Rows"
      fits={Array.isArray(value) && value.every(isRow)}
      placeholder='[{"name": "text", "type": "string"}]'
    >
      {rows.map((row, index) => (
        <Group key={index} gap={6} wrap="nowrap">
          <Autocomplete
            size="xs"
            flex={1}
            aria-label={`Name ${index + 1}`}
            placeholder="Name"
            autoFocus={index === blankAt}
            data={known.filter((name) => !rows.some((other) => other.name === name))}
            value={textOf(row.name)}
            onChange={(name) => put(rows.with(index, { ...row, name }))}
          />
          <NativeSelect
            size="xs"
            w={84}
            aria-label={`Type ${index + 1}`}
            data={TYPES}
            value={textOf(row.type ?? 'string')}
            onChange={(event) => put(rows.with(index, { ...row, type: event.currentTarget.value }))}
          />
          <IconButton
            label={`Remove ${textOf(row.name) || 'variable'}`}
            icon={X}
            onClick={() => put(rows.toSpliced(index, 1))}
          />
        </Group>
      ))}
      {blankAt === undefined && <AddButton onClick={() => setBlankAt(stored.length)}>Add variable</AddButton>}
    </JsonField>
  );
}
