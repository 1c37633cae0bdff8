import { FileInput, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { putBlueprint } from '#contract/retrieval';
import { isObject, type Json } from '#kernel';
import { useCommand } from '../../api/hooks';
import { path } from '../../ui/paths';
import { codeFrom, NAMING_RULES } from '../naming';
import { BLUEPRINTS } from '../places';
import { SaveBar, useSaving } from '../saving';

const jsonIn = (file: File | null): Promise<Json | undefined> =>
  Promise.resolve(file?.text())
    .then((text = '') => JSON.parse(text) as Json)
    .catch(() => undefined);

export function ImportForm(): ReactNode {
  const navigate = useNavigate();
  const form = useForm({
    initialValues: { file: null as File | null, code: '' },
    validate: { code: NAMING_RULES.code, file: (file) => (file ? null : 'Choose a file') },
  });
  const saving = useSaving(form, undefined, ['code']);
  const save = useCommand(putBlueprint, {
    done: 'Blueprint imported',
    onError: saving.onError,
    onSuccess: ({ code, warnings }) =>
      navigate(path`/content/blueprints/${code}`, {
        replace: true,
        state: { warnings: warnings.map(({ message }) => message) },
      }),
  });
  async function choose(file: File | null): Promise<void> {
    form.setFieldValue('file', file);
    const content = await jsonIn(file);
    const own = isObject(content) ? content.externalReferenceCode : undefined;
    if (file && !form.getValues().code)
      form.setFieldValue('code', typeof own === 'string' ? own : codeFrom(file.name.replace(/\.json$/i, '')));
  }
  const submit = form.onSubmit(async ({ file, code }) => {
    const liferay = await jsonIn(file);
    if (liferay === undefined)
      form.setFieldError('file', 'This file is not JSON. Export the blueprint from Liferay again');
    else save.mutate({ code, liferay, ifMatch: saving.ifMatch() });
  });
  return (
    <form onSubmit={submit}>
      <Stack>
        <FileInput
          label="Liferay export"
          placeholder="Choose a JSON file"
          accept=".json"
          {...form.getInputProps('file')}
          onChange={(file) => void choose(file)}
        />
        <TextInput
          label="Code"
          description="From a file with several blueprints, the one with this external reference code is taken"
          {...form.getInputProps('code')}
        />
        <SaveBar saving={saving} pending={save.isPending} cancel={BLUEPRINTS.to} label="Import" />
      </Stack>
    </form>
  );
}
