import { Textarea, type TextareaProps } from '@mantine/core';
import type { ReactNode } from 'react';

export function JsonField(props: TextareaProps): ReactNode {
  const input = { fontFamily: 'var(--mantine-font-family-monospace)', fontSize: 13 };
  return <Textarea rows={4} resize="vertical" spellCheck={false} styles={{ input }} {...props} />;
}
