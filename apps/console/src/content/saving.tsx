import { Button } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { fieldErrors, hasCode } from '../api/problem';
import { FormBar } from '../forms/form-bar';

interface Form {
  setErrors: (errors: Record<string, string>) => void;
}

export interface Saving {
  /** The condition for the next save. */
  ifMatch: () => string;
  onError: (error: Error) => void;
  onSaved: (version: number) => void;
  failure: Error | undefined;
  /** Someone else saved first. Saving once more replaces what they wrote, as the button then says. */
  overtaken: boolean;
}

/**
 * A save holds only against the version that the form began with, whatever has been read since. A refusal goes to
 * the fields in `shown`, or else below the form.
 */
export function useSaving(form: Form, version: number | undefined, shown: string[]): Saving {
  const [base, setBase] = useState(version);
  const [failure, setFailure] = useState<Error>();
  const [overtaken, setOvertaken] = useState(false);

  return {
    failure,
    overtaken,
    ifMatch: () => (overtaken ? '*' : String(base ?? 0)),
    onSaved: (saved) => {
      setBase(saved);
      setFailure(undefined);
      setOvertaken(false);
    },
    onError: (error) => {
      const mismatch = hasCode(error, 'version-mismatch');
      const found =
        mismatch && base === undefined ? { code: 'This code is taken. Choose another' } : fieldErrors(error);
      const errors = Object.entries(found).map(([field, message]): [string, string] => [
        field.replace(/\..*/, ''),
        message,
      ]);
      const placed = errors.length > 0 && errors.every(([field]) => shown.includes(field));
      if (placed) form.setErrors(Object.fromEntries(errors));
      setFailure(placed ? undefined : error);
      if (mismatch && base !== undefined) setOvertaken(true);
    },
  };
}

interface Props {
  saving: Saving;
  pending: boolean;
  cancel?: string;
  label: string;
}

export function SaveBar({ saving: { failure, overtaken }, pending, cancel, label }: Props): ReactNode {
  return (
    <FormBar error={failure}>
      {cancel && (
        <Button component={Link} to={cancel} variant="default">
          Cancel
        </Button>
      )}
      <Button type="submit" loading={pending} color={overtaken ? 'red' : undefined}>
        {overtaken ? 'Replace their version with mine' : label}
      </Button>
    </FormBar>
  );
}
