import type { IncomingHttpHeaders } from 'node:http';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { MIMEType } from 'node:util';
import { LIMITS, RunledgerError } from '#kernel';
import { addressesOf, addressOf, type Coverage } from '../../domain/crawl/addresses.js';
import { permissionsOf } from '../../domain/crawl/directives.js';
import type { Found } from '../../domain/crawl/progress.js';
import { absence, AWAY, failure, type Failure, type Target, type Visit } from '../../domain/crawl/visit.js';
import { answered, gunzipped, lastValue, type Reply, type Site } from '../../infra/crawl/site.js';
import type { FileReader } from '../../infra/readers/file-reader.js';
import type { How, Reading } from '../../infra/readers/reading.js';

type Redirect = Extract<Reply, { is: 'redirect' }>;
type Body = Extract<Reply, { is: 'body' }>;

const FORMATS = new Map<string, How['format']>([
  ['text/html', 'html'],
  ['application/xhtml+xml', 'html'],
  ['text/plain', 'text'],
  ['text/markdown', 'markdown'],
  ['text/x-markdown', 'markdown'],
  ['application/pdf', 'pdf'],
  ['application/vnd.openxmlformats-officedocument.wordprocessingml.document', 'docx'],
]);

/** What a sitemap lists counts as linked from the start page. */
export const SITEMAP_DEPTH = 1;
const LINKS_AT_ONCE = 2000;

function howToRead(headers: IncomingHttpHeaders): How | undefined {
  const type = lastValue(headers['content-type']) ?? '';
  const format = FORMATS.get(type.split(';', 1).join('').trim().toLowerCase());
  return format && { format, charset: new MIMEType(type).params.get('charset') ?? undefined };
}

/** A response may hold 100,000 links, and parsing them at one go would hold the thread. */
async function addressesAmong(links: string[], base: string, wanted: (address: string) => boolean): Promise<string[]> {
  const found = new Set<string>();
  for (let first = 0; first < links.length; first += LINKS_AT_ONCE) {
    if (first > 0) await yieldToOthers();
    for (const address of addressesOf(links.slice(first, first + LINKS_AT_ONCE), base).filter(wanted))
      found.add(address);
  }
  return [...found];
}

/** Asks the site for an address, and says what is there. It stores nothing. */
export class Visitor {
  constructor(
    private readonly site: Site,
    private readonly reader: FileReader,
    private readonly coverage: Coverage,
  ) {}

  async visit(target: Target): Promise<Visit> {
    const isSitemap = target.kind === 'sitemap';
    const reply = await this.site.get(target.address, (headers) => isSitemap || howToRead(headers) !== undefined);
    switch (reply.is) {
      case 'failure':
        return reply;
      case 'redirect':
        return this.redirect(target, reply);
      case 'refusal': {
        const refused = answered(reply.status);
        const gone = reply.status === 404 || reply.status === 410 || (isSitemap && !target.leads);
        return gone ? absence('gone', refused.cause.message) : refused;
      }
      case 'body':
        return isSitemap ? this.sitemap(target, reply) : this.page(target, reply);
    }
  }

  private redirect({ address, kind, depth, hops }: Target, { to, permanent }: Redirect): Visit {
    const code = permanent ? 'redirected' : AWAY;
    if (to === address || hops >= LIMITS.redirects)
      return failure('bad-redirect', `It redirects to itself, or more than ${LIMITS.redirects} times`);
    if (kind === 'sitemap' ? this.coverage.isOnOrigin(to) : this.coverage.covers(to))
      return absence(code, `It redirects to ${to}`, [{ kind, addresses: [to], depth, hops: hops + 1 }]);
    const message = `It redirects to ${to}, which the url does not cover`;
    return kind === 'start' ? failure('redirected', `${message}; use that as the url`) : absence(code, message);
  }

  private async read(bytes: Uint8Array, how: How): Promise<Reading | Failure> {
    try {
      return await this.reader.read(bytes, how);
    } catch (error) {
      if (!(error instanceof RunledgerError)) throw error;
      // The reader's process died, and this address may be why, so the tries are counted.
      if (error.code === 'unavailable') return { ...failure('unreadable', error.message), passing: true };
      return failure(error.findings?.[0]?.code ?? 'unreadable', error.message);
    }
  }

  private async sitemap({ address, leads }: Target, { headers, body }: Body): Promise<Visit> {
    const bytes = body[0] === 0x1f && body[1] === 0x8b ? await gunzipped(body) : body;
    const read = bytes instanceof Uint8Array ? await this.read(bytes, { format: 'sitemap' }) : bytes;
    // Many sites answer every address with a page.
    if ('is' in read)
      return !read.passing && !leads && howToRead(headers)?.format === 'html'
        ? absence('gone', 'It is no sitemap')
        : read;
    const kind = read.sitemap?.is === 'urlset' ? 'page' : 'sitemap';
    const addresses = await addressesAmong(read.sitemap?.links ?? [], address, (link) =>
      kind === 'page' ? this.coverage.covers(link) : this.coverage.isOnOrigin(link),
    );
    return absence('sitemap', 'It is a sitemap', [{ kind, addresses, depth: SITEMAP_DEPTH, hops: 0 }]);
  }

  private async page({ address, kind, depth }: Target, { headers, body }: Body): Promise<Visit> {
    const how = howToRead(headers);
    if (!how) {
      const type = lastValue(headers['content-type'])?.slice(0, 100) ?? 'missing';
      return absence('unsupported-type', `Its Content-Type is ${type}`);
    }
    const tags = [headers['x-robots-tag'] ?? []].flat();
    const unwanted = (found?: Found[]): Visit => absence('noindex', 'It asks not to be indexed', found);
    const read = await this.read(body, how);
    if ('is' in read) {
      if (read.passing) return read;
      return permissionsOf(tags).index ? { ...read, leaf: how.format !== 'html' } : unwanted();
    }

    const { text, page } = read;
    const may = permissionsOf([...tags, page?.robots.join(' ') ?? '']);
    const links = may.follow && kind !== 'recheck' ? (page?.links ?? []) : [];
    const addresses = await addressesAmong(
      links,
      addressOf(page?.base ?? '', address) ?? address,
      (link) => link !== address && this.coverage.covers(link),
    );
    const found: Found[] = [{ kind: 'page', addresses, depth: depth + 1, hops: 0 }];
    if (!may.index) return unwanted(found);
    if (!text.trim()) return absence('no-text', 'It has no text. Scripts are not run', found);
    const title = read.title ?? address.slice(0, LIMITS.titleLength);
    return { is: 'content', title, text, found };
  }
}
