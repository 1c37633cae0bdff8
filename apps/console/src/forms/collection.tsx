import { Anchor, Button, Group } from '@mantine/core';
import { Plus, Search, SearchX, Trash2, type LucideIcon } from 'lucide-react';
import { useState, type ComponentType, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { ByCodeIfMatch, Permission, RoutedOperation } from '#kernel';
import type { List } from '../api/hooks';
import { useMay } from '../api/session';
import { useParameter } from '../ui/address';
import { Empty } from '../ui/empty';
import { FilterInput } from '../ui/filter-input';
import { ListTable, type Column } from '../ui/list-table';
import { Panel } from '../ui/panel';
import { sentence } from '../ui/words';
import { DangerButton } from './danger-button';
import type { Editing } from './form-dialog';

const AT_A_GLANCE = 10;
const ROWS = 100;

interface Props<Item> {
  title: string;
  /** One of them, such as "model provider". */
  noun: string;
  description: string;
  icon: LucideIcon;
  /** What the first one is good for. */
  empty: string;
  /** Read with `all`. */
  list: List<Item>;
  /** Those after the code. */
  columns: Column<Item>[];
  create: { permission: Permission };
  dialog: ComponentType<Editing<Item>>;
  /** Where an item has a page of its own, in place of the dialog. */
  pageOf?: (item: Item) => string;
  actions?: (item: Item) => ReactNode;
  remove?: { operation: RoutedOperation & { input: typeof ByCodeIfMatch }; text: string };
}

interface Coded {
  code: string;
  version?: number;
  name?: string;
}

/** Things with codes: their list, and the dialog that makes or changes one. */
export function Collection<Item extends Coded>(props: Props<Item>): ReactNode {
  const { title, noun, description, icon, empty, list, create, dialog: Editor, pageOf, actions, remove } = props;
  const may = useMay();
  const kind = noun.replaceAll(' ', '-');
  const [making, make] = useParameter('new');
  const [openCode, open] = useParameter(kind);
  const [sought, seek] = useParameter('find');
  const typed = sought ?? '';
  const [rows, setRows] = useState(ROWS);
  const opened = list.data?.find(({ code }) => code === openCode);
  const found = list.data?.filter(({ code, name = '' }) =>
    `${code} ${name}`.toLowerCase().includes(typed.toLowerCase()),
  );
  const more = found && found.length > rows ? () => setRows(rows + ROWS) : undefined;

  const link = (item: Item): ReactNode => (
    <Anchor component={Link} fw={500} to={pageOf?.(item) ?? `?${kind}=${encodeURIComponent(item.code)}`}>
      {item.code}
    </Anchor>
  );
  const buttons = (item: Item): ReactNode => (
    <Group gap={4} justify="end" wrap="nowrap">
      {actions?.(item)}
      {remove && (
        <DangerButton
          {...remove}
          input={{ code: item.code, ifMatch: item.version?.toString() }}
          icon={Trash2}
          action={`Delete ${noun}`}
          name={item.code}
          done={`${sentence(noun)} deleted`}
        />
      )}
    </Group>
  );
  const columns: Column<Item>[] = [{ title: 'Code', cell: link }, ...props.columns];
  if (actions ?? remove) columns.push({ title: 'Actions', untitled: true, cell: buttons });

  const tools = (
    <>
      {(typed !== '' || (list.data?.length ?? 0) > AT_A_GLANCE) && (
        <FilterInput
          type="search"
          aria-label={`Find a ${noun}`}
          placeholder="Find"
          leftSection={<Search />}
          value={typed}
          onChange={seek}
        />
      )}
      {may(create) && (
        <Button leftSection={<Plus />} onClick={() => make(kind)}>
          New {noun}
        </Button>
      )}
    </>
  );
  const nothing = typed ? (
    <Empty icon={SearchX} title="Nothing matches">
      Try a part of the code or the name.
    </Empty>
  ) : (
    <Empty icon={icon} title={`No ${noun}s yet`}>
      {may(create) ? empty : 'An admin can add one.'}
    </Empty>
  );
  return (
    <Panel title={title} description={description} actions={tools}>
      <ListTable
        label={title}
        list={{ ...list, data: found?.slice(0, rows), more }}
        keyOf={({ code }) => code}
        columns={columns}
        empty={nothing}
      />
      {making === kind && may(create) && <Editor item={undefined} onClose={() => make(null)} />}
      {opened && <Editor key={opened.code} item={opened} onClose={() => open(null)} />}
    </Panel>
  );
}
