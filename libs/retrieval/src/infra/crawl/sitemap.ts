import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { messageOf } from '#kernel';
import { failure, type Failure } from '../../domain/crawl/visit.js';
import { gunzipped } from './site.js';

export interface Sitemap {
  /** An index lists other sitemaps. */
  is: 'urlset' | 'sitemapindex';
  links: string[];
}

const localName = ({ name }: XmlElement): string => name.slice(name.indexOf(':') + 1);
const elementsIn = ({ children }: XmlElement): XmlElement[] => children.filter((child) => child instanceof XmlElement);
const unreadable = (why: string): Failure => failure('unreadable', `The sitemap cannot be read: ${why}`);

export async function readSitemap(body: Uint8Array): Promise<Sitemap | Failure> {
  const bytes = body[0] === 0x1f && body[1] === 0x8b ? await gunzipped(body) : body;
  if (!(bytes instanceof Uint8Array)) return bytes;
  const text = new TextDecoder().decode(bytes).trimStart();
  if (text.includes('\0')) return unreadable('it is UTF-16 or binary, and must be UTF-8');
  if (/^https?:\/\//i.test(text)) return { is: 'urlset', links: text.trimEnd().split(/[\r\n]+/) };
  if (text.includes('<!DOCTYPE')) return unreadable('it has a DOCTYPE');
  try {
    const { root } = parseXml(text);
    const is = root && localName(root);
    if (!root || (is !== 'urlset' && is !== 'sitemapindex')) return unreadable('it is no urlset or sitemapindex');
    const places = elementsIn(root).flatMap((entry) => elementsIn(entry).filter((field) => localName(field) === 'loc'));
    return { is, links: places.map((place) => place.text) };
  } catch (error) {
    // The lines after the first quote the file.
    return unreadable(messageOf(error).split('\n', 1).join('').slice(0, 200));
  }
}
