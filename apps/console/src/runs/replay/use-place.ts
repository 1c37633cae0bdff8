import { useCallback, useEffect, useState } from 'react';
import { useLocation, useSearchParams } from 'react-router';

export const VIEWS = ['graph', 'waterfall', 'events'] as const;
export type View = (typeof VIEWS)[number];

export interface Place {
  /** An event's number. Without it, the newest, whichever that comes to be. */
  at?: number;
  step?: number;
  /** A node that is selected although it has no step. */
  node?: string;
  view?: View;
}

export type Move = (changes: Place) => void;

/** Browsers limit how often the address may change, and a slider moves more often. */
const REST_MS = 150;

function placeOf(search: URLSearchParams): Place {
  const number = (name: string): number | undefined =>
    /^[1-9]\d{0,8}$/.test(search.get(name) ?? '') ? Number(search.get(name)) : undefined;
  const view = VIEWS.find((known) => known === search.get('view'));
  return { view, at: number('at'), step: number('step'), node: search.get('node') ?? undefined };
}

/** Where the reader is in a run. The address follows once they rest. */
export function usePlace(): [Place, Move] {
  const [search, setSearch] = useSearchParams();
  const { pathname } = useLocation();
  const [place, setPlace] = useState(() => placeOf(search));
  const given = Object.entries<Place[keyof Place]>({ ...place }).filter(([, value]) => value !== undefined);
  const wanted = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  useEffect(() => {
    if (wanted === search.toString()) return;
    const timer = setTimeout(() => {
      // The page stays for a moment after a link is followed, while the next one loads.
      if (location.pathname.endsWith(pathname)) setSearch(wanted, { replace: true });
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [wanted, search, setSearch, pathname]);
  return [place, useCallback((changes) => setPlace((now) => ({ ...now, ...changes })), [])];
}
