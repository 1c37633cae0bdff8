import { Alert, Button, Paper, SimpleGrid } from '@mantine/core';
import { FileText, Pencil, RefreshCw, Search, Trash2, TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import {
  crawlDataSource,
  deleteDataSource,
  getDataSource,
  putDataSource,
  type DataSourceView,
} from '#contract/retrieval';
import { useCommand, useRead } from '../../api/hooks';
import { useMay, useSession } from '../../api/session';
import { useCode } from '../../ui/address';
import { confirm } from '../../ui/confirm';
import { Empty } from '../../ui/empty';
import { Facts } from '../../ui/facts';
import { IconButton } from '../../ui/icon-button';
import { Loaded } from '../../ui/loaded';
import { OutsideLink } from '../../ui/outside-link';
import { Page } from '../../ui/page';
import { Panel } from '../../ui/panel';
import { path } from '../../ui/paths';
import { Time } from '../../ui/time';
import { sentence } from '../../ui/words';
import { DATA_SOURCES } from '../places';
import { isReader, readersInWords } from '../readers';
import { CRAWL_POLL_MS, CrawlBadge, CrawledPages, CrawlTrouble, isCrawling } from './crawl';
import { SourceForm } from './source-form';

function Source({ source }: { source: DataSourceView }): ReactNode {
  const { code, title, url, readers, crawl, warnings, version, maxPages, maxDepth } = source;
  const { user } = useSession();
  const navigate = useNavigate();
  const editing = useSearchParams()[0].has('edit');
  const writer = useMay()(putDataSource);
  const again = useCommand(crawlDataSource);
  const remove = useCommand(deleteDataSource, {
    done: 'Data source deleted',
    onSuccess: () => navigate(DATA_SOURCES.to),
  });
  if (editing && writer) return <SourceForm source={source} />;

  const askToDelete = (): void =>
    confirm({
      title: 'Delete this data source?',
      text: `“${title}” goes, with its crawled pages, and searches that name it will fail. Other documents in it must be moved or deleted first.`,
      action: 'Delete data source',
      onConfirm: () => remove.mutate({ code, ifMatch: String(version) }),
    });
  const actions = (
    <>
      <Button
        component={Link}
        to={path`/content/documents?dataSource=${code}`}
        variant="default"
        leftSection={<FileText />}
      >
        Its documents
      </Button>
      <Button component={Link} to={path`/search?dataSource=${code}`} variant="default" leftSection={<Search />}>
        Search it
      </Button>
      {writer && (
        <>
          <Button component={Link} to="?edit" variant="default" leftSection={<Pencil />}>
            Edit
          </Button>
          <IconButton label="Delete" icon={Trash2} variant="default" size={36} onClick={askToDelete} />
        </>
      )}
    </>
  );
  const crawlNow = writer && (
    <Button
      size="xs"
      leftSection={<RefreshCw size={14} />}
      disabled={isCrawling(source)}
      loading={again.isPending}
      onClick={() => again.mutate({ code })}
    >
      Crawl again
    </Button>
  );
  const upload = writer && (
    <Button component={Link} to={path`/content/documents?dataSource=${code}&upload=true`}>
      Upload files
    </Button>
  );
  return (
    <Page title={title} description={`Code: ${code}`} back={DATA_SOURCES} actions={actions}>
      {warnings.map(({ message }) => (
        <Alert key={message} color="yellow" icon={<TriangleAlert />} py="sm">
          {sentence(message)}
        </Alert>
      ))}
      {crawl ? (
        <>
          <Panel title="Crawl" description={<OutsideLink url={url} />} actions={crawlNow}>
            <SimpleGrid cols={{ base: 1, xs: 3 }}>
              <Facts
                layout="stacked"
                of={[
                  ['Status', <CrawlBadge crawl={crawl} />],
                  ['Readers of its pages', readers && readersInWords(readers)],
                ]}
              />
              <Facts
                layout="stacked"
                of={[
                  [crawl.endedAt ? 'Ended' : 'Asked for', <Time at={crawl.endedAt ?? crawl.requestedAt} />],
                  ['Next crawl', crawl.nextAt ? <Time at={crawl.nextAt} /> : 'Not planned'],
                ]}
              />
              <Facts
                layout="stacked"
                of={[
                  ['Most pages', maxPages.toLocaleString()],
                  ['Most links from the start', maxDepth],
                ]}
              />
            </SimpleGrid>
            <CrawlTrouble crawl={crawl} />
          </Panel>
          {user.roles.includes('admin') || (readers && isReader(user, readers)) ? (
            <CrawledPages {...{ code, crawl }} />
          ) : (
            <Panel title="Pages of the latest crawl" description="Only their readers and admins can see them." />
          )}
        </>
      ) : (
        <Paper withBorder>
          <Empty icon={FileText} title="This data source is not crawled" action={upload}>
            It holds the documents that are put in it, each with readers of its own.
          </Empty>
        </Paper>
      )}
    </Page>
  );
}

export function SourcePage(): ReactNode {
  const code = useCode();
  const [crawling, setCrawling] = useState(false);
  const source = useRead(getDataSource, { code }, { gcTime: 0, refetchInterval: crawling && CRAWL_POLL_MS });
  if (source.data && crawling !== isCrawling(source.data)) setCrawling(!crawling);
  if (source.data) return <Source key={code} source={source.data} />;
  return (
    <Page title="Data source" back={DATA_SOURCES}>
      <Loaded query={source}>{() => null}</Loaded>
    </Page>
  );
}
