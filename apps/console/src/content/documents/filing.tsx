import { Select, SimpleGrid, TagsInput, TextInput } from '@mantine/core';
import type { GetInputPropsReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import { useDataSourceOptions } from '../data-source-options';

export interface FilingValues {
  /** Empty for the library. */
  dataSource: string;
  type: string;
  tags: string[];
}

export const filingOf = ({
  dataSource,
  type,
  tags,
}: FilingValues): { dataSource?: string; type?: string; tags: string[] } => ({
  dataSource: dataSource || undefined,
  type: type.trim() || undefined,
  tags,
});

/** Where a document lies, and what blueprints choose it by. */
export function Filing({ field }: { field: (name: keyof FilingValues) => GetInputPropsReturnType }): ReactNode {
  const sources = useDataSourceOptions([String(field('dataSource').value) || null]);
  return (
    <SimpleGrid cols={{ base: 1, xs: 3 }}>
      <Select
        label="Data source"
        allowDeselect={false}
        data={[{ value: '', label: 'None: the library' }, ...sources]}
        {...field('dataSource')}
      />
      <TextInput label="Type" placeholder="Such as policy" {...field('type')} />
      <TagsInput label="Tags" placeholder="A tag, then Enter" {...field('tags')} />
    </SimpleGrid>
  );
}
