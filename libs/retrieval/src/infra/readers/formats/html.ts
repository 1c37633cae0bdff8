import { html as spec } from 'parse5';
import { distinct } from '#kernel';
import type { PageFacts, Reading } from '../reading.js';
import { blocksOf } from './html-blocks.js';
import { attribute, elementsIn, parseHtml, textIn, type Element } from './html-tree.js';
import { oneLine, paragraphs, titleAmong } from './lines.js';

const XHTML = /^\s*<\?xml\b|<html\s[^<>]*\bxmlns\b/i;
const EMPTY_ELEMENT = /<(?!br\b)([a-z][a-z\d]*)(\s[^<>]*)?\/>/gi;

/** To an HTML parser `<script/>` is still open, and the rest of the page is its content. */
const withEndTags = (html: string): string => (XHTML.test(html) ? html.replace(EMPTY_ELEMENT, '<$1$2></$1>') : html);

const tokens = (element: Element, name: string): string[] =>
  (attribute(element, name) ?? '')
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);

function factsOf(elements: Element[]): PageFacts {
  const named = (...tags: string[]): Element[] => elements.filter(({ tagName }) => tags.includes(tagName));
  const hrefs = (from: Element[]): string[] => from.flatMap((element) => attribute(element, 'href') ?? []);
  const robots = named('meta').filter((meta) => tokens(meta, 'name')[0] === 'robots');
  return {
    links: distinct(hrefs(named('a', 'area').filter((link) => !tokens(link, 'rel').includes('nofollow')))),
    base: hrefs(named('base'))[0],
    robots: distinct(robots.flatMap((meta) => tokens(meta, 'content'))),
  };
}

export function readHtml(html: string): Reading {
  const tree = parseHtml(withEndTags(html));
  const elements = elementsIn(tree).filter(({ namespaceURI }) => namespaceURI === spec.NS.HTML);
  const blocks = blocksOf(tree);
  const title = elements.find(({ tagName }) => tagName === 'title');
  return {
    title: oneLine(title ? textIn(title) : '') || titleAmong(blocks),
    text: paragraphs(blocks),
    page: factsOf(elements),
  };
}
