import { listDataSources, listDocuments } from '#contract/retrieval';
import { distinct, LIMITS } from '#kernel';
import { useList, useRead } from '../api/hooks';
import { useMay } from '../api/session';

export interface Option {
  value: string;
  label: string;
}

/** What is chosen stays among the options, also when it is deleted or cannot be listed. */
export const optionsOf = (known: { code: string; title: string }[], codes: string[]): Option[] =>
  distinct([...known.map(({ code }) => code), ...codes]).map((value) => ({
    value,
    label: known.find(({ code }) => code === value)?.title ?? value,
  }));

/** Users who may not list the data sources are offered those that their documents lie in. */
export function useDataSourceOptions(chosen: (string | null)[] = []): Option[] {
  const mayList = useMay()(listDataSources);
  const sources = useList(listDataSources, {}, { all: true, enabled: mayList });
  const documents = useRead(listDocuments, { limit: LIMITS.pageSize }, { enabled: !mayList, staleTime: 300_000 });
  const seen = documents.data?.items.map(({ dataSource }) => dataSource) ?? [];
  return optionsOf(
    sources.data ?? [],
    [...seen, ...chosen].flatMap((code) => code ?? []),
  );
}
