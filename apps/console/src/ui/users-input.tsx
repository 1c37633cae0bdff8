import { TagsInput, type TagsInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { listUsers } from '#contract/identity';
import { useRead } from '../api/hooks';
import { useMay, useSession } from '../api/session';

/** Users by code. Whoever may not list them types the codes. */
export function UsersInput(props: TagsInputProps): ReactNode {
  const { user } = useSession();
  const { data } = useRead(listUsers, {}, { enabled: useMay()(listUsers), staleTime: 60_000 });
  const codes = (data?.items ?? [user]).map(({ code }) => code);
  return <TagsInput data={codes} splitChars={[]} placeholder="Type a user’s code, then Enter" {...props} />;
}
