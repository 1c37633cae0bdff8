import { Alert, Anchor, Badge, Chip, Group, Stack, Title } from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { CircleAlert, Globe, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import {
  listCrawledPages,
  PageOutcome,
  type CrawledPage,
  type CrawlView,
  type DataSourceView,
} from '#contract/retrieval';
import { useList } from '../../api/hooks';
import { Empty } from '../../ui/empty';
import { ListTable, type Column } from '../../ui/list-table';
import { OutsideLink } from '../../ui/outside-link';
import { path } from '../../ui/paths';
import { sentence } from '../../ui/words';

export const CRAWL_POLL_MS = 1500;

const COLOURS = {
  ...{ queued: 'gray', running: 'blue', completed: 'green', failed: 'red' },
  ...{ waiting: 'blue', stored: 'green', unchanged: 'gray', removed: 'orange', skipped: 'yellow' },
};
const BOUNDS = {
  pages: 'it reached the most pages that you allow',
  depth: 'some pages are more links from the start than you allow',
  addresses: 'the site has too many addresses for the most pages that you allow',
  sitemaps: 'the site has too many sitemaps',
  time: 'it ran out of time',
};

export const isCrawling = ({ crawl }: DataSourceView): boolean =>
  crawl?.status === 'queued' || crawl?.status === 'running';

export function CrawlBadge({ crawl: { status } }: { crawl: CrawlView }): ReactNode {
  return <Badge color={COLOURS[status]}>{sentence(status)}</Badge>;
}

export function CrawlTrouble({ crawl: { error, bound } }: { crawl: CrawlView }): ReactNode {
  if (error)
    return (
      <Alert color="red" icon={<CircleAlert />} title="The crawl failed" py="sm" style={{ overflowWrap: 'anywhere' }}>
        {sentence(error.message)}
      </Alert>
    );
  return (
    bound && (
      <Alert color="yellow" icon={<TriangleAlert />} py="sm">
        The crawl left a part of the site unseen: {BOUNDS[bound]}.
      </Alert>
    )
  );
}

const COLUMNS: Column<CrawledPage>[] = [
  { title: 'Address', cell: ({ url }) => <OutsideLink url={url} /> },
  { title: 'Outcome', width: 130, cell: ({ outcome }) => <Badge color={COLOURS[outcome]}>{sentence(outcome)}</Badge> },
  {
    title: 'Details',
    cell: ({ cause, document }) =>
      cause
        ? sentence(cause.message)
        : document && (
            <Anchor component={Link} to={path`/content/documents/${document}`}>
              Open the document
            </Anchor>
          ),
  },
];

export function CrawledPages({ code, crawl }: { code: string; crawl: CrawlView }): ReactNode {
  const [params, setParams] = useSearchParams();
  const outcome = PageOutcome.safeParse(params.get('outcome')).data;
  const list = useList(listCrawledPages, { code, outcome });
  useDidUpdate(() => void list.refetch(), [JSON.stringify(crawl)]);
  const empty = (
    <Empty icon={Globe} title="No addresses to show">
      They appear here as a crawl comes to them.
    </Empty>
  );
  return (
    <Stack gap="xs">
      <Group justify="space-between">
        <Title order={2}>Pages of the latest crawl</Title>
        <Chip.Group
          value={outcome ?? 'all'}
          onChange={(next) => setParams(next === 'all' ? {} : { outcome: next }, { replace: true })}
        >
          <Group gap={6} role="radiogroup" aria-label="Outcome">
            {(
              ['all', ...PageOutcome.options.filter((each) => crawl.counts[each] > 0 || each === outcome)] as const
            ).map((each) => (
              <Chip key={each} name="outcome" value={each} size="xs">
                {sentence(each)} {each !== 'all' && crawl.counts[each]}
              </Chip>
            ))}
          </Group>
        </Chip.Group>
      </Group>
      <ListTable label="Pages" list={list} keyOf={({ url }) => url} columns={COLUMNS} empty={empty} />
    </Stack>
  );
}
