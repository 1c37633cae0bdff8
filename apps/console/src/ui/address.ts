import { useLocation, useSearchParams } from 'react-router';

type Change = Record<string, string | string[] | null>;

/** Changes parameters of the address, by default without an entry in the history. An empty one is taken out. */
export function useParameters({ replace = true } = {}): [URLSearchParams, (change: Change) => void] {
  const [search, setSearch] = useSearchParams();
  const set = (change: Change): void => {
    // The router's own lag behind a change that was made a moment ago.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(change)) {
      next.delete(name);
      for (const each of [value].flat()) if (each) next.append(name, each);
    }
    setSearch(next, { replace });
  };
  return [search, set];
}

/** One of them, such as which dialog is open. */
export function useParameter(
  name: string,
  history?: { replace: boolean },
): [string | null, (value: string | null) => void] {
  const [search, set] = useParameters(history);
  return [search.get(name), (value) => set({ [name]: value })];
}

/** The code that ends the path. The router's own parameter would read one that holds "%2F" as one with a slash. */
export function useCode(): string {
  const segment = useLocation().pathname.split('/').findLast(Boolean) ?? '';
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
