import { Anchor, Button, Text } from '@mantine/core';
import { Database, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { listDataSources, putDataSource, type DataSourceView } from '#contract/retrieval';
import { useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Empty } from '../../ui/empty';
import { ListTable, type Column } from '../../ui/list-table';
import { Page } from '../../ui/page';
import { path } from '../../ui/paths';
import { Time } from '../../ui/time';
import { readersInWords } from '../readers';
import { CRAWL_POLL_MS, CrawlBadge, isCrawling } from './crawl';
import { SourceForm } from './source-form';

const COLUMNS: Column<DataSourceView>[] = [
  {
    title: 'Title',
    cell: ({ code, title, url }) => (
      <>
        <Anchor component={Link} to={path`/content/data-sources/${code}`} fw={500}>
          {title}
        </Anchor>
        <Text size="xs" c="dimmed" lineClamp={1}>
          {url ?? 'Documents that are put there'}
        </Text>
      </>
    ),
  },
  { title: 'Readers of its pages', width: 200, cell: ({ url, readers }) => url && readers && readersInWords(readers) },
  { title: 'Crawl', width: 140, cell: ({ crawl }) => crawl && <CrawlBadge crawl={crawl} /> },
  { title: 'Last crawled', width: 170, cell: ({ crawl }) => crawl?.endedAt && <Time at={crawl.endedAt} /> },
];

export function SourceList(): ReactNode {
  const [crawling, setCrawling] = useState(false);
  const list = useList(listDataSources, {}, { refetchInterval: crawling && CRAWL_POLL_MS });
  if (crawling !== (list.data ?? []).some(isCrawling)) setCrawling(!crawling);
  const creating = useSearchParams()[0].has('new');
  const writer = useMay()(putDataSource);
  if (creating && writer) return <SourceForm />;
  const create = writer && (
    <Button component={Link} to="?new" leftSection={<Plus />}>
      New data source
    </Button>
  );
  const empty = (
    <Empty icon={Database} title="No data sources yet">
      {writer ? 'Make one' : 'A builder can make one'} to crawl a web site, or to keep some documents apart for certain
      agents.
    </Empty>
  );
  return (
    <Page
      title="Data sources"
      description="Sets of documents apart from the library. An agent searches those that it names."
      actions={create}
    >
      <ListTable label="Data sources" list={list} keyOf={({ code }) => code} columns={COLUMNS} empty={empty} />
    </Page>
  );
}
