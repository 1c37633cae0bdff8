import { Button, FileInput, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { putBlueprint } from '#contract/retrieval';
import { isObject, messageOf, parseSentJson, type Json } from '#kernel';
import { textIn } from '../../api/files';
import { useCommand } from '../../api/hooks';
import { codeFrom, NAMING_RULES } from '../../forms/naming';
import { path } from '../../ui/paths';
import { ProblemAlert } from '../../ui/problem-alert';
import { useSaving } from '../saving';

const exportIn = async (file: File): Promise<Json> =>
  parseSentJson(await textIn(file), `The file ${file.name}`) as Json;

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
    const content = file && (await exportIn(file).catch(() => undefined));
    const own = isObject(content) ? content.externalReferenceCode : undefined;
    if (file && !form.getValues().code)
      form.setFieldValue('code', typeof own === 'string' ? own : codeFrom(file.name.replace(/\.json$/i, '')));
  }
  const submit = form.onSubmit(async ({ file, code }) => {
    try {
      if (file) save.mutate({ code, liferay: await exportIn(file), ifMatch: saving.ifMatch() });
    } catch (error) {
      form.setFieldError('file', messageOf(error));
    }
  });
  return (
    <form onSubmit={submit}>
      <Stack>
        <FileInput
          label="Liferay export"
          placeholder="Choose a JSON file"
          accept=".json"
          data-autofocus
          {...form.getInputProps('file')}
          onChange={(file) => void choose(file)}
        />
        <TextInput
          label="Code"
          description="From a file with several blueprints, the one with this external reference code is taken"
          {...form.getInputProps('code')}
        />
        <ProblemAlert error={saving.failure} />
        <Button type="submit" ml="auto" loading={save.isPending}>
          Import
        </Button>
      </Stack>
    </form>
  );
}
