import { Button, FileButton, Input, Paper, Pill, Stack, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useWindowEvent } from '@mantine/hooks';
import { useRef, type ReactNode } from 'react';
import { formatOf, KNOWN_EXTENSIONS, type Readers } from '#contract/retrieval';
import { LIMITS } from '#kernel';
import { DialogButtons } from '../../forms/dialog';
import { ReadersInput, requireReaders } from '../readers';
import { Filing, filingOf } from './filing';
import { enqueue } from './upload-queue';

/** Files may be dropped anywhere on the window. Left to itself, the browser would leave the console to show them. */
export function useDroppedFiles(onDrop: (files: File[]) => void): void {
  useWindowEvent('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
  useWindowEvent('drop', (event) => {
    const files = Array.from(event.dataTransfer?.files ?? []);
    if (files.length === 0) return;
    event.preventDefault();
    onDrop(files);
  });
}

interface Props {
  files: File[];
  onAdd: (files: File[]) => void;
  onRemove: (file: File) => void;
  dataSource: string;
  onClose: () => void;
}

export function UploadForm({ files, onAdd, onRemove, dataSource, onClose }: Props): ReactNode {
  const reset = useRef<() => void>(null);
  const form = useForm({
    initialValues: { readers: null as Readers | null, dataSource, type: '', tags: [] as string[] },
    validate: { readers: requireReaders },
  });
  const submit = form.onSubmit(({ readers, ...filing }) => {
    if (readers) enqueue(files, { readers, ...filingOf(filing) });
    onClose();
  });
  const pick = (picked: File[]): void => {
    onAdd(picked);
    reset.current?.();
  };
  return (
    <form onSubmit={submit}>
      <Stack>
        <Paper
          withBorder
          p="lg"
          bg="var(--ground)"
          style={{ borderStyle: 'dashed', borderColor: 'var(--mantine-color-default-border)' }}
        >
          <Stack align="center" gap="xs">
            <FileButton
              multiple
              accept={`${KNOWN_EXTENSIONS.replaceAll(' ', ',')},.gz`}
              resetRef={reset}
              onChange={pick}
            >
              {(props) => (
                <Button variant="default" data-autofocus {...props}>
                  Choose files
                </Button>
              )}
            </FileButton>
            <Text size="xs" c="dimmed" ta="center">
              Or drop them here: PDF, Word, Markdown, HTML, text or JSON Lines, of up to {LIMITS.fileBytes / 2 ** 20}{' '}
              MiB each
            </Text>
            {files.length > 0 && (
              <Pill.Group mah={140} style={{ overflowY: 'auto', justifyContent: 'center' }}>
                {files.map((file) => (
                  <Pill
                    key={file.name}
                    withRemoveButton
                    removeButtonProps={{ 'aria-label': `Remove ${file.name}`, 'aria-hidden': false, tabIndex: 0 }}
                    onRemove={() => onRemove(file)}
                  >
                    {file.name}
                  </Pill>
                ))}
              </Pill.Group>
            )}
          </Stack>
        </Paper>
        {files.some(({ name }) => formatOf(name) === 'json-lines') && (
          <Input.Description>
            Each line of a JSON Lines file replaces the document with its code, and its own readers, type, tags and data
            source come before those below.
          </Input.Description>
        )}
        <ReadersInput {...form.getInputProps('readers')} />
        <Filing field={(name) => form.getInputProps(name)} />
        <DialogButtons>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" disabled={files.length === 0}>
            {files.length > 1 ? `Upload ${files.length} files` : 'Upload'}
          </Button>
        </DialogButtons>
      </Stack>
    </form>
  );
}
