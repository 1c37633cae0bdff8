import { Center, Loader } from '@mantine/core';
import type { ReactNode } from 'react';
import { ProblemAlert } from './problem-alert';

export function Loading(): ReactNode {
  return (
    <Center py={64} role="status" aria-label="Loading" aria-busy>
      <Loader size="sm" />
    </Center>
  );
}

interface Props<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** What has been read stays when a later read fails, so that a form on it keeps its edits. */
export function Loaded<T>({ query, children }: Props<T>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ProblemAlert error={query.error} retry={query.refetch} /> : <Loading />;
}
