import { Injectable } from '@nestjs/common';
import { redacted, SiteTokenError } from '#contract/identity';
import { messageOf, RunledgerError } from '#kernel';
import { OutboundClient, OutboundError } from '#platform';
import type { Passage, SearchWarning, SiteAccess } from '../../contract/index.js';
import { passagesIn } from './search-reply.js';
import { QUERY_BYTES, searchUrl, type SiteQuery } from './search-url.js';

const TIMEOUT_MS = 30_000;

const SHORTENED: SearchWarning = {
  code: 'query-shortened',
  message: `The query would take more than ${QUERY_BYTES} bytes in a URL, so the site was sent its beginning and its end`,
};

/** Searches a connected Liferay site as the user whose token it is. The site decides what they may read. */
@Injectable()
export class SiteSearch {
  constructor(private readonly outbound: OutboundClient) {}

  async run(
    { url: site, token, signal, maySend }: SiteAccess,
    query: SiteQuery & { minScore: number },
  ): Promise<{ items: Passage[]; warnings?: SearchWarning[] }> {
    if (!token) throw SiteTokenError.missing(site);
    const { url, shortened } = searchUrl(site, query);
    const request = {
      url,
      method: 'GET',
      headers: { accept: 'application/json', 'accept-encoding': 'identity', 'user-agent': 'Runledger' },
      credentials: { authorization: `Bearer ${token}` },
      timeoutMs: TIMEOUT_MS,
      signal,
      maySend,
      // Another origin would be asked without the token, and its answer is not the site's.
      objection: (next: URL) => (next.origin === url.origin ? undefined : 'that leads off it'),
    };
    const response = await this.outbound.request(request).catch((error: unknown) => {
      if (!(error instanceof OutboundError) && !signal.aborted) throw error;
      const cause = redacted(messageOf(error), [token]);
      const code = error instanceof OutboundError && error.refused ? 'conflict' : 'bad-gateway';
      throw new RunledgerError(code, `The connected site could not be searched: ${cause}`);
    });
    const items = passagesIn(response, site, token, query.limit).filter(({ score }) => score >= query.minScore);
    return { items, warnings: shortened ? [SHORTENED] : undefined };
  }
}
