import { ADDRESS_LENGTH } from '../../contract/index.js';

/** A relative link that a server answers at any depth repeats its folder without end. */
const MOST_REPEATS = 3;

/** One spelling for each character: unreserved ones plain, and other escapes in upper case (RFC 3986, 6.2.2). */
export function withPlainEscapes(text: string): string {
  return text.replace(/%[\da-f]{2}/gi, (escape) => {
    const character = String.fromCharCode(parseInt(escape.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
  });
}

/** What a link leads to, in the one form by which pages are told apart. Undefined if it is no web address. */
export function addressOf(link: string, base?: string): string | undefined {
  const url = URL.parse(link, base);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return undefined;
  // A "%" that begins no escape could form one with what is decoded after it.
  const rest = (url.pathname + url.search).replace(/%(?![\da-f]{2})/gi, '%25');
  return url.origin + withPlainEscapes(rest);
}

function isTrap(address: string): boolean {
  if (address.length > ADDRESS_LENGTH) return true;
  const seen = new Map<string, number>();
  for (const segment of new URL(address).pathname.split('/').slice(1)) seen.set(segment, (seen.get(segment) ?? 0) + 1);
  return Math.max(...seen.values()) > MOST_REPEATS;
}

/** The addresses that a source's url stands for. */
export class Coverage {
  readonly start: string;
  readonly origin: string;
  /** With no slash at its end. */
  private readonly folder: string;

  constructor(url: string) {
    this.start = addressOf(url) ?? url;
    const { origin, pathname } = new URL(this.start);
    this.origin = origin;
    // "index.html" is a file, and stands for its folder. "v1.2" is a folder.
    this.folder = origin + pathname.replace(/\/([^/]*\.[a-z][a-z\d]{1,4})?$/i, '');
  }

  covers(address: string): boolean {
    if (address === this.start) return true;
    return address.startsWith(this.folder) && /^($|[/?])/.test(address.slice(this.folder.length)) && !isTrap(address);
  }

  /** A sitemap or robots.txt may lie anywhere on the origin. */
  isOnOrigin(address: string): boolean {
    return address.startsWith(`${this.origin}/`) && address.length <= ADDRESS_LENGTH;
  }
}

/** The web addresses among some links, each once. */
export function addressesOf(links: readonly string[], base: string): string[] {
  return [...new Set(links.flatMap((link) => addressOf(link, base) ?? []))];
}
