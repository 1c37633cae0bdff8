import { Button, Group, SegmentedControl, Stack, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { FileFormat } from '#contract/workflows';
import { CodeEditor } from '../../ui/code-editor';
import { Loaded } from '../../ui/loaded';
import { ProblemAlert } from '../../ui/problem-alert';
import { convert } from '../draft/convert';
import { useChoice, useDesign, useEditor } from '../draft/design';
import { edit } from '../draft/editor';
import { NOTHING } from '../model/edits';
import { same, type Fields } from '../model/flow';
import { placed } from '../model/placing';
import { exported, FORMATS } from './exporting';

/** Text in any format becomes the definition as soon as it can be read, and stays as typed while it is that definition. */
function SourceText({ format }: { format: FileFormat }): ReactNode {
  const design = useDesign();
  const { code, editor, readOnly } = design;
  const definition = useEditor((state) => state.definition);
  const source = useEditor((state) => state.source);
  const [read, setRead] = useState<{ text: string; definition: Fields }>();
  const [fault, setFault] = useState<unknown>();
  const typed = source ?? (read?.definition === definition ? read.text : undefined);
  const given = useQuery({
    queryKey: ['source', code, format, typed === undefined && definition],
    queryFn: () => exported(design, format),
    enabled: typed === undefined,
    gcTime: 0,
  });

  const [settled] = useDebouncedValue(source, 300);
  useEffect(() => {
    if (settled === undefined) return;
    const isCurrent = (): boolean => editor.getState().source === settled;
    convert(code, settled).then(
      (converted) => {
        if (!isCurrent()) return;
        const next = placed(converted);
        if (!same(next, editor.getState().definition)) edit(editor, next, { key: 'source', selection: NOTHING });
        setRead({ text: settled, definition: editor.getState().definition });
        setFault(undefined);
        editor.setState({ source: undefined });
      },
      (error: unknown) => isCurrent() && setFault(error),
    );
  }, [code, editor, settled]);

  return (
    <>
      <Loaded query={{ ...given, data: typed ?? given.data }}>
        {(text) => (
          <CodeEditor
            label="Source"
            hideLabel
            lineNumbers
            language={text.trimStart().startsWith('<') ? 'xml' : 'json'}
            height="100%"
            value={text}
            onChange={readOnly ? undefined : (next) => editor.setState({ source: next })}
          />
        )}
      </Loaded>
      {source !== undefined && fault !== undefined && (
        <Group wrap="nowrap" justify="space-between">
          <Stack flex={1}>
            <ProblemAlert error={fault} />
          </Stack>
          <Button variant="default" flex="none" onClick={() => editor.setState({ source: undefined })}>
            Discard this text
          </Button>
        </Group>
      )}
    </>
  );
}

export function SourceView(): ReactNode {
  const { readOnly } = useDesign();
  const [wanted, setFormat] = useChoice('format');
  const format = FileFormat.safeParse(wanted).data ?? 'native';
  const formats = FileFormat.options.map((value) => ({ value, label: FORMATS[value].label }));
  return (
    <Stack flex={1} mih={0} p="md" gap="sm">
      <Group justify="space-between">
        <SegmentedControl size="xs" aria-label="Format" data={formats} value={format} onChange={setFormat} />
        {!readOnly && <Text c="dimmed">Edit it here, or paste a file in any of these formats.</Text>}
      </Group>
      <SourceText key={format} format={format} />
    </Stack>
  );
}
