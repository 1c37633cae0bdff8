import { TagsInput, type TagsInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { listUsers } from '#contract/identity';
import { distinct } from '#kernel';
import { useRead } from '../api/hooks';
import { useMay, useSession } from '../api/session';

/** Any name is a role. It suggests those in use, as far as the user may know of them. */
export function RolesInput(props: TagsInputProps): ReactNode {
  const { user } = useSession();
  const { data } = useRead(listUsers, {}, { enabled: useMay()(listUsers), staleTime: 60_000 });
  const known = [user, ...(data?.items ?? [])].flatMap(({ roles }) => roles);
  const roles = distinct(['admin', 'builder', 'auditor', ...known]).sort();
  return <TagsInput data={roles} placeholder="Type a role, then Enter" {...props} />;
}
