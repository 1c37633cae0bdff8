import { Alert, Anchor, Button, Stack, Table, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Search, SearchX, TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { CUT_OFF, NODE_RESULTS, search, type SearchExplanation } from '#contract/retrieval';
import { distinct, LIMITS } from '#kernel';
import { call } from '../api/client';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { path } from '../ui/paths';
import { sentence } from '../ui/words';
import { paramsOf, questionIn, type Question } from './question';
import { Result, type Found } from './result';
import { figure } from './score';
import { SearchForm } from './search-form';

const FIRST_RESULTS = 10;

function LeftOut({ removed, minScore }: Pick<SearchExplanation, 'removed'> & { minScore: number }): ReactNode {
  return (
    <Panel title="Left out" description="These match too, and you may read them.">
      <Table aria-label="Left out" horizontalSpacing={0}>
        <Table.Tbody>
          {removed.map(({ document, title, score, by, filters }) => (
            <Table.Tr key={`${by} ${document}`}>
              <Table.Td pr="md" style={{ overflowWrap: 'anywhere' }}>
                <Anchor component={Link} to={path`/content/documents/${document}`}>
                  {title}
                </Anchor>
              </Table.Td>
              <Table.Td c="dimmed" pr="md">
                {by === 'cut-off'
                  ? `Scores below the minimum of ${minScore}`
                  : `Does not pass the blueprint’s filter on ${distinct(filters.map(({ field }) => field)).join(', ')}`}
              </Table.Td>
              <Table.Td ta="right">{figure(score)}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Panel>
  );
}

function howSearched({ mode, explanation }: Found): string {
  if (!mode) return 'The connected site was searched. Its scores are its own, and cannot be explained here.';
  const terms = explanation?.terms.map((term) => `“${term}”`).join(', ');
  const words = terms
    ? `Looked for ${terms}, without word endings or common words.`
    : 'The query has only common words, which are passed over.';
  return `${words} Ranked by ${mode === 'hybrid' ? 'words and meaning' : 'words alone'}.`;
}

function Results({ found, minScore, more }: { found: Found; minScore: number; more: ReactNode }): ReactNode {
  const { items, warnings = [], explanation } = found;
  const removed = explanation?.removed ?? [];
  return (
    <Stack gap="sm">
      {warnings.map(({ message }) => (
        <Alert key={message} color="yellow" icon={<TriangleAlert />} py="sm">
          {sentence(message)}
        </Alert>
      ))}
      <Text size="xs" c="dimmed" role="status" style={{ overflowWrap: 'anywhere' }}>
        {howSearched(found)} A score of {CUT_OFF} is just good enough: an agent gets the best {NODE_RESULTS} results
        that reach it.
      </Text>
      {items.map((item, index) => (
        <Result key={`${index} ${item.document}`} item={item} />
      ))}
      {items.length === 0 && (
        <Empty icon={SearchX} title="Nothing found">
          {removed.length > 0
            ? 'Some documents match, but were left out for the reasons below.'
            : 'Try other words, or another data source. You find only the documents that you are a reader of.'}
        </Empty>
      )}
      {more}
      {removed.length > 0 && <LeftOut {...{ removed, minScore }} />}
    </Stack>
  );
}

export function SearchPage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const question = questionIn(params);
  const address = paramsOf(question).toString();
  const [extended, setExtended] = useState<string>();
  const input = { ...question, limit: extended === address ? LIMITS.searchResults : FIRST_RESULTS, explain: true };
  const asked = question.query.trim() !== '';
  const found = useQuery({
    queryKey: [search.name, input],
    queryFn: ({ signal }) => call(search, input, signal),
    enabled: asked,
    placeholderData: keepPreviousData,
    // A search may cost a call to an embedding model.
    refetchOnWindowFocus: false,
  });
  const onAsk = (next: Question): void => {
    if (paramsOf(next).toString() !== address) setParams(paramsOf(next));
    else if (asked) void found.refetch();
  };
  const more = extended !== address && found.data?.items.length === FIRST_RESULTS && (
    <Button variant="subtle" onClick={() => setExtended(address)}>
      Show more
    </Button>
  );

  const connected = /connected site/.test(found.error?.message ?? '') || (found.data !== undefined && !found.data.mode);
  return (
    <Page title="Search" description="Find what an agent would find for you, and see why." width="narrow">
      <SearchForm {...{ question, connected, onAsk }} />
      {asked ? (
        <div aria-busy={found.isFetching} style={{ opacity: found.isPlaceholderData ? 0.6 : 1 }}>
          <Loaded query={found}>{(data) => <Results found={data} minScore={question.minScore} more={more} />}</Loaded>
        </div>
      ) : (
        <Empty icon={Search} title="Search your documents">
          You get the best passage of each document that you may read, with the reasons for its score.
        </Empty>
      )}
    </Page>
  );
}
