import { autocompletion, type Completion, type CompletionSource } from '@codemirror/autocomplete';
import { Decoration, EditorView, MatchDecorator, tooltips, ViewPlugin, type ViewUpdate } from '@codemirror/view';
import { useCallbackRef } from '@mantine/hooks';
import { createContext, use, useMemo, type ReactNode } from 'react';
import { CodeEditor } from '../../ui/code-editor';
import { useDesign } from '../draft/design';
import { textOf } from '../model/flow';
import type { Suggestion } from '../model/variables';
import type { FieldProps } from './field';

export interface Names {
  suggest: () => Suggestion[];
  /** Told of the one that the user took. */
  onPick?: (name: string) => void;
}

/** What the texts within can name between double braces. */
export const NamesContext = createContext<Names>({ suggest: () => [] });

const placeholders = new MatchDecorator({
  regexp: /\{\{[^{}]+\}\}/g,
  decoration: Decoration.mark({ class: 'cm-variable' }),
});
const marking = ViewPlugin.define(
  (view) => ({
    marks: placeholders.createDeco(view),
    update(update: ViewUpdate) {
      this.marks = placeholders.updateDeco(update, this.marks);
    },
  }),
  { decorations: ({ marks }) => marks },
);
const look = EditorView.theme({
  '.cm-variable': {
    borderRadius: '3px',
    background: 'var(--mantine-primary-color-light)',
    color: 'var(--mantine-primary-color-light-color)',
  },
  '.cm-tooltip.cm-tooltip-autocomplete': {
    overflow: 'hidden',
    border: '1px solid var(--mantine-color-default-border)',
    borderRadius: 'var(--mantine-radius-md)',
    background: 'var(--mantine-color-default)',
    boxShadow: 'var(--mantine-shadow-md)',
    '& > ul': { fontFamily: 'inherit' },
    '& > ul > li': { padding: '5px 10px' },
    '& > ul > li[aria-selected]': { background: 'var(--mantine-primary-color-filled)' },
  },
  '.cm-completionDetail': { marginLeft: '12px', fontSize: '11px', fontStyle: 'normal' },
});

type Props = Omit<FieldProps, 'schema'> & {
  minRows?: number;
  code?: boolean;
  placeholder?: string;
  hideLabel?: boolean;
};

/** Text with `{{…}}`, which it completes. */
export function TemplateField({ value, onChange, code, ...rest }: Props): ReactNode {
  const { readOnly } = useDesign();
  const names = use(NamesContext);
  const pick = useCallbackRef(names.onPick);
  const complete = useCallbackRef<CompletionSource>((context) => {
    const [, typed] = /\{\{\s*([^{}]*)$/.exec(context.matchBefore(/\{\{[^{}]*/)?.text ?? '') ?? [];
    if (typed === undefined) return null;
    const apply: Completion['apply'] = (view, { label }, from, to) => {
      const closed = view.state.sliceDoc(to, to + 2) === '}}';
      view.dispatch({
        changes: { from, to: closed ? to + 2 : to, insert: `${label}}}` },
        selection: { anchor: from + label.length + 2 },
      });
      pick(label);
    };
    const options = names.suggest().map(({ name, detail }) => ({ label: name, detail, apply }));
    return { from: context.pos - typed.length, options };
  });
  const extension = useMemo(
    () => [
      autocompletion({ override: [complete], icons: false, interactionDelay: 0 }),
      tooltips({ position: 'fixed' }),
      marking,
      look,
    ],
    [complete],
  );
  return (
    <CodeEditor
      {...rest}
      language={code ? 'text' : 'prose'}
      extension={extension}
      value={textOf(value)}
      onChange={readOnly ? undefined : (text) => onChange(text || undefined)}
    />
  );
}
