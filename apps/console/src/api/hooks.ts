import {
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import type { OutputOf, Page, RoutedOperation } from '#kernel';
import { tell, tellError } from '../ui/tell';
import { call } from './client';
import { hasCode } from './problem';
import type { Input } from './request';

export const queries = new QueryClient({
  defaultOptions: {
    // The server may be on this machine, so the browser's idea of being offline says nothing.
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && hasCode(error, 'unreachable', 'unavailable'),
    },
    mutations: { networkMode: 'always' },
  },
});

/** Reads these again where they are on the screen, and settles once that is done. */
export const reread = (...operations: { name: string }[]): Promise<unknown> =>
  Promise.all(
    operations.map(async ({ name }) => {
      // A first read that is still under way would otherwise count as fresh.
      await queries.cancelQueries({ queryKey: [name] });
      await queries.invalidateQueries({ queryKey: [name] });
    }),
  );

interface Freshness {
  enabled?: boolean;
  staleTime?: number;
  gcTime?: number;
  refetchInterval?: number | false;
}

export function useRead<O extends RoutedOperation>(
  operation: O,
  input: Input<O>,
  freshness: Freshness = {},
): UseQueryResult<OutputOf<O>> {
  return useQuery({
    queryKey: [operation.name, input],
    queryFn: ({ signal }) => call(operation, input, signal),
    ...freshness,
  });
}

export type ItemOf<O extends RoutedOperation> = OutputOf<O> extends Page<infer Item> ? Item : never;

export interface List<Item> {
  /** Undefined until the first page has come. */
  data: Item[] | undefined;
  error: Error | null;
  refetch: () => unknown;
  /** Undefined on the last page. */
  more: (() => void) | undefined;
  loadingMore: boolean;
}

/** A list, page by page. With `all`, it goes on by itself to the end, as a picker needs. */
export function useList<O extends RoutedOperation>(
  operation: O,
  input: Input<O>,
  { all = false, enabled, refetchInterval }: Pick<Freshness, 'enabled' | 'refetchInterval'> & { all?: boolean } = {},
): List<ItemOf<O>> {
  const { data, error, refetch, hasNextPage, fetchNextPage, isFetching, isFetchingNextPage } = useInfiniteQuery({
    queryKey: [operation.name, input, 'pages'],
    queryFn: ({ pageParam, signal }) =>
      call(operation, { ...input, after: pageParam }, signal) as Promise<Page<ItemOf<O>>>,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next ?? undefined,
    enabled,
    refetchInterval,
  });
  useEffect(() => {
    if (all && hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [all, hasNextPage, isFetching, error, fetchNextPage, data]);
  const items = useMemo(() => data?.pages.flatMap((page) => page.items), [data]);
  const more = hasNextPage ? () => void fetchNextPage() : undefined;
  return { data: items, error, refetch, more, loadingMore: isFetchingNextPage };
}

interface Reaction<O extends RoutedOperation> {
  /** What the user is told on success. */
  done?: string;
  onSuccess?: (output: OutputOf<O>, input: Input<O>) => unknown;
  /** By default the user is told. A form that shows `error` itself gives its own. */
  onError?: (error: Error) => void;
}

/** After a command, whatever is on the screen is read again. */
export function useCommand<O extends RoutedOperation>(
  operation: O,
  { done, onSuccess, onError = tellError }: Reaction<O> = {},
): UseMutationResult<OutputOf<O>, Error, Input<O>> {
  return useMutation({
    mutationFn: (input: Input<O>) => call(operation, input),
    onSuccess: async (output, input) => {
      if (done) tell(done);
      await onSuccess?.(output, input);
      void queries.invalidateQueries();
    },
    onError,
  });
}
