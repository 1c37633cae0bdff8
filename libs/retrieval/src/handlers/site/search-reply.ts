import { hash } from 'node:crypto';
import { z } from 'zod';
import { excerpt, redacted, SiteTokenError } from '#contract/identity';
import { findingsOf, RunledgerError } from '#kernel';
import type { OutboundResponse } from '#platform';
import type { Passage } from '../../contract/index.js';

const Text = z.string().nullish();
const Item = z.object({ title: Text, description: Text, itemURL: Text, score: z.number() });

/** Items past those asked for are not looked at, however many a site sends. */
const replyOf = (most: number): z.ZodType<{ items: z.infer<typeof Item>[] }> =>
  z.object({
    items: z
      .array(z.unknown())
      .overwrite((items) => items.slice(0, most))
      .pipe(z.array(Item)),
  });

/** Only an HTTP address is shown as a link: a `javascript:` one would run in whatever page lists the sources. */
function linkOf(itemUrl: string, site: string): string | undefined {
  const url = itemUrl.trim() ? URL.parse(itemUrl, `${site}/`) : null;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url.href : undefined;
}

function passageOf(item: z.infer<typeof Item>, site: string, token: string): Passage {
  const clean = (text: string | null | undefined): string => redacted(text ?? '', [token]);
  const [title, text] = [clean(item.title), clean(item.description)];
  // Cleaned again, as parsing drops the tabs and line breaks that may have parted a token.
  const url = clean(linkOf(clean(item.itemURL), site)) || undefined;
  // The name goes into an event's header, which outlives erasure, so it holds no content.
  const document = `site:${hash('sha256', url ?? JSON.stringify([site, title, text]), 'hex').slice(0, 16)}`;
  return { document, version: 0, title, url, text, score: item.score, site };
}

/** The first `most` results in a reply of Liferay's search API, with the token taken out wherever the site repeats it. */
export function passagesIn({ status, body }: OutboundResponse, site: string, token: string, most: number): Passage[] {
  if (status === 401 || status === 403) throw SiteTokenError.refused(site, status);
  const text = new TextDecoder().decode(body);
  const unusable = (what: string, detail = excerpt(redacted(text, [token]))): RunledgerError =>
    new RunledgerError(
      'bad-gateway',
      `The connected site ${site} answered the search ${what}${detail && `: ${detail}`}`,
    );
  if (status < 200 || status > 299) throw unusable(`with status ${status}`);

  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw unusable('with something other than JSON');
  }
  const reply = replyOf(most).safeParse(json);
  if (!reply.success) throw unusable("in another shape than Liferay's", findingsOf(reply.error)[0]?.message);
  return reply.data.items.map((item) => passageOf(item, site, token));
}
