import { Button, Stack, TextInput, type TextInputProps } from '@mantine/core';
import { useForm, type FormValidateInput, type UseFormReturnType } from '@mantine/form';
import { useEffect, useRef, type ReactNode } from 'react';
import type { OutputOf, RoutedOperation } from '#kernel';
import { queries, useCommand } from '../api/hooks';
import { ApiError, fieldErrors, hasCode } from '../api/problem';
import type { Input } from '../api/request';
import { useMay } from '../api/session';
import { ProblemAlert } from '../ui/problem-alert';
import { Dialog, DialogButtons } from './dialog';

/** What a dialog is given that makes a thing, or changes `item`. */
export interface Editing<Item> {
  item: Item | undefined;
  onClose: () => void;
}

/** Among a form's first values, so that a colleague's save is noticed even if the list has been read again since. */
export const matching = (item: { version: number } | undefined): { ifMatch: string } => ({
  ifMatch: String(item?.version ?? 0),
});

/** A number's field holds text while it is empty or unfinished. */
export type Numeric = number | string;
export const numeric = (value: number | null | undefined): Numeric => value ?? '';
export const numberOrNull = (value: Numeric): number | null => (value === '' ? null : Number(value));

interface Props<O extends RoutedOperation, Values extends Record<string, unknown>> {
  title: string;
  operation: O;
  initial: Values;
  /** Faults by field that keep `input` from being made. The server judges the rest. */
  validate?: FormValidateInput<Values>;
  input: (values: Values) => Input<O>;
  action?: string;
  danger?: boolean;
  wide?: boolean;
  done?: string;
  onSaved?: (output: OutputOf<O>) => void;
  onClose: () => void;
  children: (form: UseFormReturnType<Values>) => ReactNode;
}

/** A form that sends one command. It is read-only for those who may not send it. */
export function FormDialog<O extends RoutedOperation, Values extends Record<string, unknown>>(
  props: Props<O, Values>,
): ReactNode {
  const { title, operation, initial, validate, input, action = 'Save', danger, wide, done, onSaved, onClose } = props;
  const readOnly = !useMay()(operation);
  const drawn = new Set<string>();
  const form = useForm<Values>({
    initialValues: initial,
    validate,
    enhanceGetInputProps: ({ field }) => {
      drawn.add(field);
      return readOnly ? { readOnly, onChange: () => undefined } : {};
    },
  });
  const isTaken = (error: unknown): boolean =>
    hasCode(error, 'version-mismatch') && form.values.ifMatch === '0' && drawn.has('code');
  const save = useCommand(operation, {
    done,
    onSuccess: (output) => {
      onClose();
      onSaved?.(output);
    },
    onError: (error) => {
      form.setErrors(isTaken(error) ? { code: 'This code is taken. Choose another' } : fieldErrors(error));
      if (hasCode(error, 'version-mismatch')) void queries.invalidateQueries();
    },
  });
  const element = useRef<HTMLFormElement>(null);
  // In a long form the fault may be out of sight.
  useEffect(() => {
    const faulty = element.current?.querySelector<HTMLElement>('[aria-invalid=true]');
    // With the focus, a field's list would open over the message.
    if (faulty?.ariaHasPopup) faulty.scrollIntoView({ block: 'center' });
    else faulty?.focus();
  }, [save.error]);
  const fields = props.children(form);
  const findings = save.error instanceof ApiError ? (save.error.problem.errors ?? []) : [];
  const atFields =
    isTaken(save.error) ||
    (findings.length > 0 && findings.every(({ field = '' }) => drawn.has(field.replace(/\[.*/, ''))));
  return (
    <Dialog title={title} wide={wide} onClose={onClose}>
      <form ref={element} onSubmit={form.onSubmit((values) => save.mutate(input(values)))}>
        <Stack>
          {fields}
          {!atFields && <ProblemAlert error={save.error} />}
          <DialogButtons>
            <Button variant="default" onClick={onClose}>
              {readOnly ? 'Done' : 'Cancel'}
            </Button>
            {!readOnly && (
              <Button type="submit" color={danger ? 'red' : undefined} loading={save.isPending}>
                {action}
              </Button>
            )}
          </DialogButtons>
        </Stack>
      </form>
    </Dialog>
  );
}

/** A code is asked for once: it cannot be changed. */
export function CodeInput({ of, ...props }: TextInputProps & { of: object | undefined }): ReactNode {
  return of ? null : <TextInput label="Code" required data-autofocus autoComplete="off" {...props} />;
}
