import { Button, Center, Paper, Table, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import type { List } from '../api/hooks';
import { Loaded } from './loaded';

export interface Column<Item> {
  title: string;
  cell: (item: Item) => ReactNode;
  width?: number;
  /** For numbers. */
  right?: boolean;
  /** For buttons: only a screen reader gets the title. */
  untitled?: boolean;
}

interface Props<Item> {
  label: string;
  list: List<Item>;
  keyOf: (item: Item) => string;
  columns: Column<Item>[];
  /** An `Empty`. */
  empty: ReactNode;
}

export function ListTable<Item>({ label, list, keyOf, columns, empty }: Props<Item>): ReactNode {
  const table = (items: Item[]): ReactNode => (
    <Table
      aria-label={label}
      horizontalSpacing="md"
      verticalSpacing={10}
      highlightOnHover
      highlightOnHoverColor="var(--ground)"
    >
      <Table.Thead>
        <Table.Tr>
          {columns.map(({ title, width, right, untitled }) => (
            <Table.Th key={title} w={width} ta={right ? 'right' : undefined}>
              {untitled ? <VisuallyHidden>{title}</VisuallyHidden> : title}
            </Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {items.map((item) => (
          <Table.Tr key={keyOf(item)}>
            {columns.map(({ title, cell, right, untitled }) => (
              <Table.Td key={title} ta={right || untitled ? 'right' : undefined} style={{ overflowWrap: 'anywhere' }}>
                {cell(item)}
              </Table.Td>
            ))}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
  return (
    <Loaded query={list}>
      {(items) => (
        <Paper withBorder style={{ overflowX: 'auto' }}>
          {items.length > 0 || list.more ? table(items) : empty}
          {list.more && (
            <Center p="xs" style={{ borderTop: '1px solid var(--line)' }}>
              <Button variant="subtle" size="xs" loading={list.loadingMore} onClick={list.more}>
                Show more
              </Button>
            </Center>
          )}
        </Paper>
      )}
    </Loaded>
  );
}
