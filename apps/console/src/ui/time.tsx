import type { ReactNode } from 'react';

const SHORT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const LONG = new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'long' });

/** In the reader's own time zone and spelling. */
export function Time({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  return (
    <time dateTime={at} title={LONG.format(date)} style={{ whiteSpace: 'nowrap' }}>
      {SHORT.format(date)}
    </time>
  );
}
