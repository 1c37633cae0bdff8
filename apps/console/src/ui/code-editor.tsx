import { json } from '@codemirror/lang-json';
import { xml } from '@codemirror/lang-xml';
import { syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { Input, useComputedColorScheme } from '@mantine/core';
import CodeMirror from '@uiw/react-codemirror';
import { useId, useMemo, type ReactNode } from 'react';
import classes from './code-editor.module.css';
import { nonce } from './nonce';

const LANGUAGES = { json, xml, text: () => [], prose: () => [] };

interface Props {
  label: string;
  /** The label is then for screen readers only. */
  hideLabel?: boolean;
  description?: ReactNode;
  error?: ReactNode;
  value: string;
  /** Without it, the text is read-only. */
  onChange?: (text: string) => void;
  /** `prose` has the page's font. */
  language?: keyof typeof LANGUAGES;
  placeholder?: string;
  minRows?: number;
  /** `100%` takes the rest of a column. */
  height?: string;
  lineNumbers?: boolean;
  /** Keep its identity between renders. */
  extension?: Extension;
}

export function CodeEditor(props: Props): ReactNode {
  const { label, hideLabel, description, error, value, onChange, placeholder, height, extension } = props;
  const { language = 'json', minRows = 1, lineNumbers = false } = props;
  const dark = useComputedColorScheme() === 'dark';
  const id = useId();
  const invalid = Boolean(error);
  const extensions = useMemo(
    () => [
      LANGUAGES[language](),
      syntaxHighlighting(classHighlighter),
      EditorView.lineWrapping,
      EditorView.cspNonce.of(nonce),
      EditorView.darkTheme.of(dark),
      EditorView.contentAttributes.of({
        'aria-label': label,
        'aria-invalid': String(invalid),
        'aria-describedby': `${id}-description ${id}-error`,
        tabindex: '0',
      }),
      extension ?? [],
    ],
    [language, dark, label, invalid, id, extension],
  );
  const setup = useMemo(
    () => ({
      lineNumbers,
      foldGutter: false,
      highlightActiveLine: false,
      highlightActiveLineGutter: false,
      highlightSelectionMatches: false,
      syntaxHighlighting: false,
      drawSelection: false,
      autocompletion: false,
      closeBrackets: false,
      bracketMatching: language === 'json',
    }),
    [lineNumbers, language],
  );
  return (
    <Input.Wrapper
      {...(height === '100%' && { flex: 1, mih: 0 })}
      id={id}
      label={hideLabel ? undefined : label}
      labelElement="div"
      description={description}
      error={error}
    >
      <CodeMirror
        className={classes.frame}
        style={{ height, marginBlock: `${description ? 5 : 0}px ${invalid ? 5 : 0}px` }}
        data-prose={language === 'prose' || undefined}
        data-error={invalid || undefined}
        theme="none"
        basicSetup={setup}
        indentWithTab={false}
        minHeight={`${minRows * 19.5 + 14}px`}
        maxHeight={height ?? '360px'}
        readOnly={!onChange}
        {...{ value, onChange, placeholder, height, extensions }}
      />
    </Input.Wrapper>
  );
}
