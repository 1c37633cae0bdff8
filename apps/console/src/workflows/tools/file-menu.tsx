import { Button, Menu, type ButtonProps } from '@mantine/core';
import { useFileDialog } from '@mantine/hooks';
import { useReactFlow } from '@xyflow/react';
import { ChevronDown, Download, Trash2, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { FileFormat } from '#contract/workflows';
import { saveFile } from '../../api/files';
import { FIT } from '../../graph/canvas';
import { confirm } from '../../ui/confirm';
import { tell, tellError } from '../../ui/tell';
import { useDesign, useEditor, useScope } from '../draft/design';
import { edit, isUnsaved } from '../draft/editor';
import { readWorkflowFile, WORKFLOW_FILES } from '../draft/read-file';
import { exported, FORMATS } from './exporting';

export function FileMenu({ button }: { button: ButtonProps }): ReactNode {
  const design = useDesign();
  const { code, editor, keeper, readOnly } = design;
  const { open } = useScope();
  const { fitView } = useReactFlow();
  const version = useEditor(({ published }) => published.version);
  const isDraft = useEditor((state) => state.stored.revision > 0 || isUnsaved(state));

  async function take(file: File): Promise<void> {
    edit(editor, await readWorkflowFile(code, file));
    editor.setState({ source: undefined });
    open([]);
    void fitView(FIT);
    tell(`${file.name} is now the draft`);
  }
  const picker = useFileDialog({
    accept: WORKFLOW_FILES,
    multiple: false,
    resetOnOpen: true,
    onChange: (files) => void (files?.[0] && take(files[0]).catch(tellError)),
  });
  const give = async (format: FileFormat): Promise<void> =>
    saveFile(`${code}.${FORMATS[format].ending}`, new Blob([await exported(design, format)]));
  const discard = (): void =>
    confirm({
      title: 'Discard the draft?',
      text: `The designer goes back to version ${version}. The draft is shared, so your colleagues' unpublished changes go too.`,
      action: 'Discard draft',
      onConfirm: () => void keeper.discard().catch(tellError),
    });

  return (
    <Menu>
      <Menu.Target>
        <Button {...button} rightSection={<ChevronDown size={13} />}>
          File
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {!readOnly && (
          <Menu.Item leftSection={<Upload />} onClick={picker.open}>
            Import a file…
          </Menu.Item>
        )}
        {FileFormat.options.map((format) => (
          <Menu.Item key={format} leftSection={<Download />} onClick={() => void give(format).catch(tellError)}>
            Export as {FORMATS[format].label}
          </Menu.Item>
        ))}
        {!readOnly && isDraft && version > 0 && (
          <>
            <Menu.Divider />
            <Menu.Item color="red" leftSection={<Trash2 />} onClick={discard}>
              Discard the draft
            </Menu.Item>
          </>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}
