import type { CrawlCause } from '../../contract/index.js';
import type { Found, TargetKind } from './progress.js';

/** An address in the frontier. */
export interface Target {
  /** For a page, the code of its document. */
  key: string;
  address: string;
  kind: TargetKind;
  depth: number;
  hops: number;
  /** Whether it gave links when an earlier crawl read it. Null if none has tried. */
  leads: boolean | null;
}

/** It could not be read this time, so what is stored of it stays. */
export interface Failure {
  is: 'failure';
  cause: CrawlCause;
  /** Another try may go better. */
  passing?: boolean;
  retryAfterMs?: number;
  /** It is of a type that has no links. */
  leaf?: boolean;
}

/** The site has answered, and there is no page to keep at this address. */
export interface Absence {
  is: 'absence';
  cause: CrawlCause;
  found: Found[];
}

export interface Content {
  is: 'content';
  title: string;
  text: string;
  found: Found[];
}

export type Visit = Content | Absence | Failure;

export const failure = (code: string, message: string): Failure => ({ is: 'failure', cause: { code, message } });

export const DISALLOWED: CrawlCause = { code: 'disallowed', message: 'robots.txt disallows it' };

export const absence = (code: string, message: string, found: Found[] = []): Absence => ({
  is: 'absence',
  cause: { code, message },
  found,
});

/** The cause of a 302, 303 or 307, which is how a site in maintenance may answer every address. */
export const AWAY = 'redirected-temporarily';

/**
 * What a visit says of the links at its address: whether some may have gone unseen, and what to remember.
 * An address that has never been read is doubted once, or one broken link would keep unlinked pages for ever.
 */
export function linksAfter(target: Target, visit: Visit): { doubt: boolean; leads: boolean } {
  if (visit.is === 'failure') return { doubt: !visit.leaf && target.leads !== false, leads: target.leads ?? false };
  const leads = visit.found.some(({ addresses }) => addresses.length > 0);
  // A start page that is missing or away is more likely a site in trouble than a site without pages.
  const troubled = visit.is === 'absence' && (!leads || visit.cause.code === AWAY);
  return { doubt: target.kind === 'start' && troubled, leads };
}
