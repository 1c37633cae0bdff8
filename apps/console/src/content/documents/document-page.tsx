import { Button, Grid, Paper, Stack, Text } from '@mantine/core';
import { Pencil, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import { deleteDocument, getDocument, putDocument, type DocumentView } from '#contract/retrieval';
import { wholeCharacters } from '#kernel';
import { useCommand, useRead } from '../../api/hooks';
import { useMay } from '../../api/session';
import { useCode } from '../../ui/address';
import { confirm } from '../../ui/confirm';
import { Facts } from '../../ui/facts';
import { asText } from '../../ui/json';
import { Loaded } from '../../ui/loaded';
import { OutsideLink } from '../../ui/outside-link';
import { Page } from '../../ui/page';
import { Panel } from '../../ui/panel';
import { Time } from '../../ui/time';
import { DOCUMENTS } from '../places';
import { readersInWords } from '../readers';
import { DocumentForm } from './document-form';

const FIRST_CHARACTERS = 50_000;

function Body({ text }: { text: string }): ReactNode {
  const [whole, setWhole] = useState(text.length <= FIRST_CHARACTERS);
  const shown = whole ? text : wholeCharacters(text.slice(0, FIRST_CHARACTERS));
  return (
    <Paper component="section" aria-label="Text" withBorder p="xl">
      <Text lh={1.65} c={text ? undefined : 'dimmed'} style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
        {shown.replaceAll('\f', '\n\n') || 'This document has no text.'}
      </Text>
      {!whole && (
        <Button variant="default" mt="md" onClick={() => setWhole(true)}>
          Show all {text.length.toLocaleString()} characters
        </Button>
      )}
    </Paper>
  );
}

function Document({ document }: { document: DocumentView }): ReactNode {
  const { code, title, text, readers, dataSource, type, tags, url, origin, version, updatedAt } = document;
  const navigate = useNavigate();
  const editing = useSearchParams()[0].has('edit');
  const writer = useMay()(putDocument);
  const crawled = origin?.kind === 'crawl';
  const remove = useCommand(deleteDocument, { done: 'Document deleted', onSuccess: () => navigate(DOCUMENTS.to) });
  if (editing && writer && !crawled) return <DocumentForm document={document} />;

  const askToDelete = (): void =>
    confirm({
      title: 'Delete this document?',
      text: `“${title}” will no longer be found${crawled ? ', until the next crawl stores it again' : ''}. Runs keep the passages that they drew on.`,
      action: 'Delete document',
      onConfirm: () => remove.mutate({ code, ifMatch: String(version) }),
    });
  const actions = writer && (
    <>
      {!crawled && (
        <Button component={Link} to="?edit" variant="default" leftSection={<Pencil />}>
          Edit
        </Button>
      )}
      <Button variant="default" leftSection={<Trash2 />} onClick={askToDelete}>
        Delete
      </Button>
    </>
  );
  const fields = Object.entries(document.fields);
  return (
    <Page title={title} back={DOCUMENTS} actions={actions}>
      <Grid>
        <Grid.Col span={{ base: 12, md: 8 }}>
          <Body text={text} />
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Stack>
            <Panel
              title="About"
              description={crawled && writer && 'A crawled page has the readers of its data source.'}
            >
              <Facts
                layout="stacked"
                of={[
                  ['Readers', readersInWords(readers)],
                  ['In', dataSource ?? 'The library'],
                  ['Type', type],
                  ['Tags', tags.length > 0 && tags.join(', ')],
                  ['Original', url && <OutsideLink url={url} />],
                  ['File', origin?.kind === 'file' && origin.path],
                  ['Code', code],
                  ['Changed', <Time at={updatedAt} />],
                  ['Version', version],
                ]}
              />
            </Panel>
            {fields.length > 0 && (
              <Panel title="Fields">
                <Facts layout="stacked" of={fields.map(([name, value]): [string, string] => [name, asText(value)])} />
              </Panel>
            )}
          </Stack>
        </Grid.Col>
      </Grid>
    </Page>
  );
}

export function DocumentPage(): ReactNode {
  const code = useCode();
  // Not kept once it is left: an edit must begin from what is stored.
  const document = useRead(getDocument, { code }, { gcTime: 0 });
  if (document.data) return <Document key={code} document={document.data} />;
  return (
    <Page title="Document" back={DOCUMENTS}>
      <Loaded query={document}>{() => null}</Loaded>
    </Page>
  );
}
