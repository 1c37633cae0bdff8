import { Alert } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Hourglass, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { searchStatus } from '#contract/retrieval';
import { call } from '../../api/client';
import { sentence } from '../../ui/words';

const POLL_MS = 3000;

/** Says nothing while every document is fully indexed. */
export function IndexStatus(): ReactNode {
  const { data } = useQuery({
    queryKey: [searchStatus.name],
    queryFn: ({ signal }) => call(searchStatus, {}, signal),
    refetchInterval: ({ state }) => (state.data?.awaitingEmbedding && !state.data.error ? POLL_MS : false),
  });
  if (!data?.awaitingEmbedding) return null;
  const { awaitingEmbedding, documents, error } = data;
  return (
    <Alert
      role="status"
      color={error ? 'yellow' : 'blue'}
      icon={error ? <TriangleAlert /> : <Hourglass />}
      title={`Still to be indexed by meaning: ${awaitingEmbedding} of ${documents}`}
      py="sm"
      style={{ overflowWrap: 'anywhere' }}
    >
      Until then a document is found by its words alone. {error && sentence(error)}
    </Alert>
  );
}
