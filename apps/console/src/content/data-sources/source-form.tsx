import { NumberInput, Paper, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { getDataSource, putDataSource, type DataSourceView } from '#contract/retrieval';
import { LIMITS } from '#kernel';
import { reread, useCommand } from '../../api/hooks';
import { Naming, NAMING_RULES } from '../../forms/naming';
import { useLeaveWarning } from '../../forms/use-leave-warning';
import { Page } from '../../ui/page';
import { Panel } from '../../ui/panel';
import { path } from '../../ui/paths';
import { DATA_SOURCES } from '../places';
import { ReadersInput, requireReaders } from '../readers';
import { SaveBar, useSaving } from '../saving';

const { maxPages: PAGES, maxDepth: DEPTH } = putDataSource.input.shape;
const WHOLE = { allowDecimal: false, allowNegative: false, hideControls: true };

const numberIn = (typed: number | string): number | undefined => (typed === '' ? undefined : Number(typed));

export function SourceForm({ source }: { source?: DataSourceView }): ReactNode {
  const navigate = useNavigate();
  const form = useForm({
    initialValues: {
      title: source?.title ?? '',
      code: source?.code ?? '',
      url: source?.url ?? '',
      readers: source?.readers ?? null,
      maxPages: source?.maxPages ?? PAGES.parse(undefined),
      maxDepth: source?.maxDepth ?? DEPTH.parse(undefined),
      intervalMinutes: source?.intervalMinutes ?? '',
    },
    validate: { ...NAMING_RULES, readers: (readers, { url }) => (url.trim() ? requireReaders(readers) : null) },
  });
  const crawled = form.values.url.trim() !== '';
  useLeaveWarning(form);
  const saving = useSaving(form, source?.version, crawled ? Object.keys(form.values) : ['title', 'code']);
  const save = useCommand(putDataSource, {
    done: 'Data source saved',
    onError: saving.onError,
    onSuccess: async ({ code }) => {
      form.resetDirty();
      await reread(getDataSource);
      await navigate(path`/content/data-sources/${code}`);
    },
  });
  const submit = form.onSubmit(({ url, maxPages, maxDepth, intervalMinutes, ...rest }) =>
    save.mutate({
      ...rest,
      url: url.trim() || null,
      maxPages: numberIn(maxPages),
      maxDepth: numberIn(maxDepth),
      intervalMinutes: numberIn(intervalMinutes),
      ifMatch: saving.ifMatch(),
    }),
  );
  const back = source ? { to: path`/content/data-sources/${source.code}`, label: source.title } : DATA_SOURCES;
  const reach = source?.url
    ? 'Pages that a new address does not cover are removed'
    : 'The crawl keeps to this site, at and below this path';
  return (
    <Page title={source ? 'Edit data source' : 'New data source'} back={back} width="narrow">
      <form onSubmit={submit}>
        <Stack>
          <Paper withBorder p="lg">
            <Naming title={form.getInputProps('title')} code={form.getInputProps('code')} creating={!source} />
          </Paper>
          <Panel
            title="Crawling"
            description="With an address, each page of the site becomes a document. Without one, you upload the documents."
          >
            <TextInput
              label="Start address"
              description={reach}
              placeholder="https://"
              {...form.getInputProps('url')}
            />
            {crawled && (
              <>
                <ReadersInput {...form.getInputProps('readers')} />
                <SimpleGrid cols={{ base: 1, xs: 3 }}>
                  <NumberInput
                    label="Most pages"
                    min={1}
                    max={LIMITS.crawlPages}
                    {...WHOLE}
                    {...form.getInputProps('maxPages')}
                  />
                  <NumberInput
                    label="Most links from the start"
                    max={LIMITS.crawlDepth}
                    {...WHOLE}
                    {...form.getInputProps('maxDepth')}
                  />
                  <NumberInput
                    label="Minutes between crawls"
                    placeholder="Only when asked"
                    min={1}
                    {...WHOLE}
                    {...form.getInputProps('intervalMinutes')}
                  />
                </SimpleGrid>
              </>
            )}
          </Panel>
          <SaveBar saving={saving} pending={save.isPending} cancel={back.to} label="Save data source" />
        </Stack>
      </form>
    </Page>
  );
}
