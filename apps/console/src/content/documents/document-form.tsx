import { Paper, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { getDocument, putDocument, putDocumentMetadata, type DocumentView } from '#contract/retrieval';
import { isObject, type JsonObject } from '#kernel';
import { reread, useCommand } from '../../api/hooks';
import { useSession } from '../../api/session';
import { Naming, NAMING_RULES } from '../../forms/naming';
import { useLeaveWarning } from '../../forms/use-leave-warning';
import { CodeEditor } from '../../ui/code-editor';
import { jsonIn } from '../../ui/json';
import { Page } from '../../ui/page';
import { Panel } from '../../ui/panel';
import { path } from '../../ui/paths';
import { DOCUMENTS } from '../places';
import { isReader, ReadersInput, requireReaders } from '../readers';
import { SaveBar, useSaving } from '../saving';
import { Filing, filingOf } from './filing';

function fieldsIn(text: string): JsonObject | undefined {
  const value = jsonIn(text.trim() || '{}');
  return isObject(value) ? value : undefined;
}

/** Of an uploaded file, all but the text can be changed. */
export function DocumentForm({ document }: { document?: DocumentView }): ReactNode {
  const { user } = useSession();
  const navigate = useNavigate();
  const form = useForm({
    initialValues: {
      title: document?.title ?? '',
      code: document?.code ?? '',
      text: document?.text ?? '',
      readers: document?.readers ?? null,
      dataSource: document?.dataSource ?? '',
      type: document?.type ?? '',
      tags: document?.tags ?? [],
      url: document?.url ?? '',
      fields: document && Object.keys(document.fields).length > 0 ? JSON.stringify(document.fields, null, 2) : '',
    },
    validate: {
      ...NAMING_RULES,
      readers: requireReaders,
      fields: (text) => (fieldsIn(text) ? null : 'Write a JSON object, such as {"year": 2026}'),
    },
  });
  useLeaveWarning(form);
  const saving = useSaving(form, document?.version, Object.keys(form.values));
  const reaction = {
    done: 'Document saved',
    onError: saving.onError,
    onSuccess: async ({ code, readers }: Pick<DocumentView, 'code' | 'readers'>) => {
      form.resetDirty();
      // The next edit begins from what the page shows.
      await reread(getDocument);
      await navigate(
        user.roles.includes('admin') || isReader(user, readers) ? path`/content/documents/${code}` : DOCUMENTS.to,
      );
    },
  };
  const putWhole = useCommand(putDocument, reaction);
  const putMetadata = useCommand(putDocumentMetadata, reaction);
  const submit = form.onSubmit(({ title, code, text, readers, url, fields, ...filing }) => {
    if (!readers) return;
    const input = {
      title,
      code,
      readers,
      url: url.trim() || null,
      fields: fieldsIn(fields),
      ...filingOf(filing),
      ifMatch: saving.ifMatch(),
    };
    if (document?.origin) putMetadata.mutate(input);
    else putWhole.mutate({ ...input, text });
  });
  const back = document ? { to: path`/content/documents/${document.code}`, label: document.title } : DOCUMENTS;
  return (
    <Page title={document ? 'Edit document' : 'New document'} back={back} width="narrow">
      <form onSubmit={submit}>
        <Stack>
          <Paper withBorder p="lg">
            <Stack>
              <Naming title={form.getInputProps('title')} code={form.getInputProps('code')} creating={!document} />
              {!document?.origin && (
                <CodeEditor
                  label="Text"
                  description="A Markdown heading begins a new passage"
                  language="prose"
                  minRows={8}
                  {...form.getInputProps('text')}
                  value={form.values.text}
                />
              )}
              <ReadersInput {...form.getInputProps('readers')} />
            </Stack>
          </Paper>
          <Panel title="Filing" description="Blueprints choose and weight documents by their type, tags and fields.">
            <Filing field={(name) => form.getInputProps(name)} />
            <TextInput label="Link to the original" placeholder="https://" {...form.getInputProps('url')} />
            <CodeEditor
              label="Fields"
              placeholder={'{"year": 2026}'}
              {...form.getInputProps('fields')}
              value={form.values.fields}
            />
          </Panel>
          <SaveBar
            saving={saving}
            pending={putWhole.isPending || putMetadata.isPending}
            cancel={back.to}
            label="Save document"
          />
        </Stack>
      </form>
    </Page>
  );
}
