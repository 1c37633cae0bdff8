import { useHotkeys, useWindowEvent } from '@mantine/hooks';
import { tellError } from '../../ui/tell';
import { convert } from '../draft/convert';
import { useDesign, useScope } from '../draft/design';
import { redo, undo } from '../draft/editor';
import { copied } from '../model/edits';
import { fieldsOf, isFlow, parsed } from '../model/flow';
import { placed } from '../model/placing';
import { useActions } from './use-actions';

const OWN_KEYS = 'input, textarea, select, [contenteditable=true], .cm-editor, [role=dialog], [role=menu]';
const isForCanvas = ({ target }: Event): boolean => !(target instanceof Element && target.closest(OWN_KEYS));

/** A lone node, as node-graph libraries share a group, is a workflow of one. */
function asWorkflow(text: string): string {
  const node = fieldsOf(parsed(text));
  return 'type' in node && !('nodes' in node) ? JSON.stringify({ nodes: [node] }) : text;
}

export function useShortcuts(): void {
  const { editor, code, readOnly } = useDesign();
  const scope = useScope();
  const actions = useActions();
  const selectAll = (): void => {
    editor.setState({ selection: { nodes: scope.current()?.nodes.map(({ id }) => id) ?? [], transitions: [] } });
  };
  const keys: [string, () => void][] = [
    ['mod+Z', () => undo(editor)],
    ['mod+shift+Z', () => redo(editor)],
    ['mod+Y', () => redo(editor)],
    ['mod+A', selectAll],
    ['mod+D', actions.duplicate],
    ['Delete', actions.remove],
    ['Backspace', actions.remove],
  ];
  useHotkeys(keys.map(([key, act]) => [key, (event) => isForCanvas(event) && act()]));

  function copy(event: ClipboardEvent): boolean {
    const [flow, { nodes }] = [scope.current(), editor.getState().selection];
    if (!flow || nodes.length === 0 || !isForCanvas(event) || getSelection()?.isCollapsed === false) return false;
    event.clipboardData?.setData('text/plain', JSON.stringify(copied(flow, nodes), null, 2));
    event.preventDefault();
    return true;
  }

  async function paste(text: string): Promise<void> {
    const piece = placed(await convert(code, asWorkflow(text)));
    if (!isFlow(piece) || piece.nodes.length === 0) throw new Error('The clipboard holds no nodes');
    actions.paste(piece);
  }

  useWindowEvent('copy', copy);
  useWindowEvent('cut', (event) => {
    if (copy(event)) actions.remove();
  });
  useWindowEvent('paste', (event) => {
    const text = event.clipboardData?.getData('text/plain').trim() ?? '';
    if (!readOnly && isForCanvas(event) && /^[{<]/.test(text)) paste(text).catch(tellError);
  });
}
