import { TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { LIMITS } from '#kernel';

export const REASON_RULE = { reason: (reason: string): string | null => (reason.trim() ? null : 'Give a reason') };

/** For an erasure or a legal hold. */
export function ReasonInput(props: TextInputProps): ReactNode {
  return (
    <TextInput
      label="Reason"
      description="It stays in the audit log for good, so give a case number and not a name"
      withAsterisk
      data-autofocus
      maxLength={LIMITS.titleLength}
      {...props}
    />
  );
}
