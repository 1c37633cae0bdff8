import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';

export const isWebAddress = (url: string | null | undefined): url is string =>
  /^https?:$/.test(URL.parse(url ?? '')?.protocol ?? '');

/** An address that a user or a model gave. Anything but http(s) stays text. */
export function OutsideLink({ url, children = url }: { url?: string | null; children?: ReactNode }): ReactNode {
  if (!isWebAddress(url)) return children;
  return (
    <Anchor href={url} title={url} target="_blank" rel="noreferrer" underline="always" inherit>
      {children}
    </Anchor>
  );
}
