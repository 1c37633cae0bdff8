import type { CrawlCause, PageOutcome } from '../../contract/index.js';
import type { Progress } from './progress.js';
import { AWAY, DISALLOWED } from './visit.js';

/** A stored page, and what the crawl made of its address. It has no outcome if the crawl did not reach it. */
export interface KnownPage {
  code: string;
  address: string;
  outcome?: PageOutcome;
  cause?: CrawlCause | null;
}

const UNLINKED: CrawlCause = { code: 'unlinked', message: 'No page or sitemap links to it any more' };

/** Whether a page that the crawl did not reach is, for that reason, no longer linked. */
export const sawAllLinks = ({ doubt, bound }: Progress, pages: KnownPage[]): boolean =>
  !doubt && bound === null && !pages.some(({ cause }) => cause?.code === AWAY);

/** Why a page goes at the end of a crawl that has not failed. Null if it stays. */
export function causeOfRemoval(
  page: KnownPage,
  allLinksSeen: boolean,
  allows: (address: string) => boolean,
): CrawlCause | null {
  const { address, outcome, cause = null } = page;
  if (outcome) return outcome === 'skipped' && cause?.code !== AWAY ? cause : null;
  if (!allows(address)) return DISALLOWED;
  return allLinksSeen ? UNLINKED : null;
}
