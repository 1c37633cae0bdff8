import type { RunSelection } from '#contract/execution';

const TEXTS = ['agent', 'workflow', 'status', 'user', 'approver', 'document', 'from', 'to'] as const;
export type Filter = keyof RunSelection;

/** The address's filters have the API's names. The server judges their values. */
export function selectionOf(search: URLSearchParams): RunSelection {
  const [version, label] = [search.get('version'), search.getAll('label')];
  return {
    ...Object.fromEntries(TEXTS.flatMap((name) => (search.get(name) ? [[name, search.get(name)]] : []))),
    ...(version && { version: Number(version) }),
    ...(label.length > 0 && { label }),
  };
}
