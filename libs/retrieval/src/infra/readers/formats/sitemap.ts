import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { messageOf, type RunledgerError } from '#kernel';
import { unreadable, type Sitemap } from '../reading.js';

const localName = ({ name }: XmlElement): string => name.slice(name.indexOf(':') + 1);
const elementsIn = ({ children }: XmlElement): XmlElement[] => children.filter((child) => child instanceof XmlElement);
const refuse = (why: string): RunledgerError => unreadable('damaged', `The sitemap cannot be read: ${why}`);

function rootOf(text: string): XmlElement | null {
  try {
    return parseXml(text).root;
  } catch (error) {
    // The lines after the first quote the file.
    throw refuse(messageOf(error).split('\n', 1).join('').slice(0, 200));
  }
}

export function readSitemap(bytes: Uint8Array): Sitemap {
  const text = new TextDecoder().decode(bytes).trimStart();
  if (text.includes('\0')) throw refuse('it is UTF-16 or binary, and must be UTF-8');
  if (/^https?:\/\//i.test(text)) return { is: 'urlset', links: text.trimEnd().split(/[\r\n]+/) };
  if (text.includes('<!DOCTYPE')) throw refuse('it has a DOCTYPE');
  const root = rootOf(text);
  const is = root && localName(root);
  if (!root || (is !== 'urlset' && is !== 'sitemapindex')) throw refuse('it is no urlset or sitemapindex');
  const places = elementsIn(root).flatMap((entry) => elementsIn(entry).filter((field) => localName(field) === 'loc'));
  return { is, links: places.map((place) => place.text) };
}
