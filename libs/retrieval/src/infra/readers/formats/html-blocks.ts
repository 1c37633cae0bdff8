import { attribute, childrenOf, isElement, textIn, type Element, type Node } from './html-tree.js';
import { fenced, heading, isHeading, oneLine, prose } from './lines.js';

const names = (list: string): Set<string> => new Set(list.split(' '));
const LEFT_OUT = names(
  'head title script style noscript nav svg canvas iframe noframes noembed audio video select datalist rp rt',
);
const BLOCKS = names(
  'address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption figure footer ' +
    'form header hgroup hr legend li main p section summary',
);
/** Deeper lists are not indented further, so that the text grows no faster than the page. */
const MAX_INDENT = /\n(?! {12})/g;

function isLeftOut(element: Element): boolean {
  const hidden = attribute(element, 'hidden');
  return (
    LEFT_OUT.has(element.tagName) ||
    attribute(element, 'role') === 'navigation' ||
    (hidden !== undefined && hidden !== 'until-found') ||
    // The sign beside a heading that links to it.
    (element.tagName === 'a' && attribute(element, 'href')?.[0] === '#' && /^[¶#§]$/.test(textIn(element).trim()))
  );
}

const shownIn = (node: Node): Element[] =>
  childrenOf(node)
    .filter(isElement)
    .filter((element) => !isLeftOut(element));

/** Headings and code must begin their lines, so what holds them is laid out as paragraphs. */
const standsAlone = (block: string): boolean => isHeading(block) || block.startsWith('```');

/** Gathers the paragraphs, headings, lists and tables under a node. */
class Blocks {
  private readonly done: string[] = [];
  private inline = '';
  private nextNumber: number | undefined;
  private inList = false;

  of(node: Node): string[] {
    this.children(node);
    this.endParagraph();
    return this.done;
  }

  private children(node: Node): void {
    for (const child of childrenOf(node)) {
      if ('value' in child) this.inline += child.value.replace(/\s+/g, ' ').replaceAll('\u00ad', '');
      else if (isElement(child) && !isLeftOut(child)) this.element(child);
    }
  }

  private element(element: Element): void {
    const tag = element.tagName;
    if (tag === 'br') this.inline += '\n';
    else if (tag === 'img') this.inline += ` ${oneLine(attribute(element, 'alt') ?? '')} `;
    else if (/^h[1-6]$/.test(tag)) this.add([heading(Number(tag[1]), blocksOf(element).join(' '))]);
    else if (tag === 'pre') this.add([fenced(textIn(element).replace(/\r\n?|\f/g, '\n'))]);
    else if (tag === 'table') this.add(table(element));
    else if (tag === 'ul' || tag === 'ol' || tag === 'menu') this.add(new Blocks().list(element));
    else if (tag === 'li' && this.inList) this.item(element);
    else this.container(element);
  }

  private container(element: Element): void {
    const tag = element.tagName;
    const edge = (): void => {
      if (BLOCKS.has(tag)) this.endParagraph();
      else if (tag === 'button') this.inline += ' ';
    };
    edge();
    // "10" with a raised "3" is not 103, and a word with a footnote's number is still that word.
    if (tag === 'sup' && /^\d/.test(textIn(element))) this.inline += '^';
    this.children(element);
    edge();
  }

  private list(element: Element): string[] {
    this.inList = true;
    if (element.tagName === 'ol') this.nextNumber = Number.parseInt(attribute(element, 'start') ?? '', 10) || 1;
    const blocks = this.of(element);
    return blocks.some(standsAlone) ? blocks : [blocks.join('\n')];
  }

  private item(element: Element): void {
    const marker = this.nextNumber === undefined ? '-' : `${this.nextNumber++}.`;
    const blocks = blocksOf(element);
    const marked = (text: string): string => text && `${marker} ${text.replace(MAX_INDENT, '\n  ')}`;
    if (!blocks.some(standsAlone)) this.add([marked(blocks.join('\n'))]);
    else this.add(blocks.map((block, at) => (at === 0 && !standsAlone(block) ? marked(block) : block)));
  }

  private add(blocks: string[]): void {
    this.endParagraph();
    for (const block of blocks) if (block) this.done.push(block);
  }

  private endParagraph(): void {
    const text = this.inline.split('\n').map(oneLine).join('\n').trim();
    if (text) this.done.push(prose(text.replace(/\n{3,}/g, '\n\n')));
    this.inline = '';
  }
}

/** A line for each row. A table that holds headings only lays out a page. */
function table(element: Element): string[] {
  const parts = shownIn(element);
  const caption = parts.filter((part) => part.tagName === 'caption').flatMap(blocksOf);
  const rows = parts
    .filter((part) => part.tagName !== 'caption')
    .flatMap(shownIn)
    .map((row) => shownIn(row).map(blocksOf));
  const blocks = rows.flat(2);
  if (blocks.some(standsAlone) || rows.every((cells) => cells.length < 2)) return [...caption, ...blocks];
  const lines = rows
    .filter((cells) => cells.some((cell) => cell.length > 0))
    .map((cells) => `| ${cells.map((cell) => oneLine(cell.join(' '))).join(' | ')} |`);
  return [...caption, lines.join('\n')];
}

export function blocksOf(node: Node): string[] {
  return new Blocks().of(node);
}
