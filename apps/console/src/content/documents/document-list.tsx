import { Anchor, Badge, Button, Group, Select, Text } from '@mantine/core';
import { FileText, PenLine, Search, SearchX, Upload } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { listDocuments, putDocument, searchStatus, type DocumentSummary } from '#contract/retrieval';
import { LIMITS } from '#kernel';
import { useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Dialog } from '../../forms/dialog';
import { useParameters } from '../../ui/address';
import { Empty } from '../../ui/empty';
import { FilterInput } from '../../ui/filter-input';
import { ListTable, type Column } from '../../ui/list-table';
import { Page } from '../../ui/page';
import { path } from '../../ui/paths';
import { Time } from '../../ui/time';
import { useDataSourceOptions, type Option } from '../data-source-options';
import { readersInWords } from '../readers';
import { DocumentForm } from './document-form';
import { IndexStatus } from './index-status';
import { UploadForm, useDroppedFiles } from './upload-form';
import { UploadProgress } from './upload-progress';

const FILTERS = ['title', 'dataSource', 'type', 'tag'] as const;

const columnsWith = (sources: Option[]): Column<DocumentSummary>[] => [
  {
    title: 'Title',
    cell: ({ code, title, origin }) => (
      <>
        <Anchor component={Link} to={path`/content/documents/${code}`} fw={500}>
          {title}
        </Anchor>
        <Text size="xs" c="dimmed" lineClamp={1}>
          {origin?.path ?? code}
        </Text>
      </>
    ),
  },
  {
    title: 'In',
    width: 130,
    cell: ({ dataSource }) => sources.find(({ value }) => value === dataSource)?.label ?? dataSource ?? 'Library',
  },
  {
    title: 'Type and tags',
    width: 180,
    cell: ({ type, tags }) => (
      <Group gap={4}>
        {type && <Badge>{type}</Badge>}
        {tags.map((tag) => (
          <Badge key={tag} color="gray">
            {tag}
          </Badge>
        ))}
      </Group>
    ),
  },
  { title: 'Readers', width: 170, cell: ({ readers }) => readersInWords(readers) },
  { title: 'Changed', width: 160, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

function Documents(): ReactNode {
  const [params, set] = useParameters();
  const may = useMay();
  const writer = may(putDocument);

  const given = FILTERS.map((name) => [name, params.get(name)?.trim()]).filter(([, value]) => value);
  const list = useList(listDocuments, Object.fromEntries(given) as Partial<Record<(typeof FILTERS)[number], string>>);
  const dataSource = params.get('dataSource') ?? '';
  const sources = useDataSourceOptions([dataSource || null]);
  const typed = (name: string, label: string) => ({
    'aria-label': label,
    placeholder: label,
    maxLength: LIMITS.nameLength,
    value: params.get(name) ?? '',
    onChange: (value: string) => set({ [name]: value }),
  });

  const [files, setFiles] = useState<File[]>([]);
  const add = (more: File[]): void => {
    setFiles([...new Map([...files, ...more].map((file) => [file.name, file])).values()]);
    set({ upload: 'true' });
  };
  const close = (): void => {
    set({ upload: null });
    setFiles([]);
  };
  useDroppedFiles((dropped) => writer && add(dropped));

  const actions = writer && (
    <>
      <Button component={Link} to="?new" variant="default" leftSection={<PenLine />}>
        Write a document
      </Button>
      <Button leftSection={<Upload />} onClick={() => set({ upload: 'true' })}>
        Upload files
      </Button>
    </>
  );
  const empty =
    given.length === 0 ? (
      <Empty icon={FileText} title="No documents yet">
        {writer
          ? 'Drop files on this page, or write a document. Agents answer from what their users may read.'
          : 'Documents appear here once a builder makes you one of their readers.'}
      </Empty>
    ) : (
      <Empty icon={SearchX} title="No document matches">
        Loosen the filters. A type or tag must be written exactly.
      </Empty>
    );
  return (
    <Page title="Documents" description="What agents answer from, as far as you may read it." actions={actions}>
      <UploadProgress />
      {may(searchStatus) && <IndexStatus />}
      <Group gap="xs">
        <FilterInput w={260} leftSection={<Search />} {...typed('title', 'Filter by title')} />
        {sources.length > 0 && (
          <Select
            aria-label="Filter by data source"
            data={[{ value: '', label: 'Anywhere' }, ...sources]}
            value={dataSource}
            onChange={(code) => set({ dataSource: code })}
          />
        )}
        <FilterInput w={140} {...typed('type', 'Filter by type')} />
        <FilterInput w={140} {...typed('tag', 'Filter by tag')} />
      </Group>
      <ListTable
        label="Documents"
        list={list}
        keyOf={({ code }) => code}
        columns={columnsWith(sources)}
        empty={empty}
      />
      {writer && params.has('upload') && (
        <Dialog title="Upload files" wide onClose={close}>
          <UploadForm
            {...{ files, dataSource }}
            onAdd={add}
            onRemove={(file) => setFiles(files.filter((each) => each !== file))}
            onClose={close}
          />
        </Dialog>
      )}
    </Page>
  );
}

export function DocumentList(): ReactNode {
  const [params] = useSearchParams();
  return useMay()(putDocument) && params.has('new') ? <DocumentForm /> : <Documents />;
}
