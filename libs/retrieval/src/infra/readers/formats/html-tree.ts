import { defaultTreeAdapter, parse, type DefaultTreeAdapterTypes } from 'parse5';
import { unreadable } from '../reading.js';

export type Node = DefaultTreeAdapterTypes.Node;
export type Element = DefaultTreeAdapterTypes.Element;

/** Parsing takes time by the square of the depth, and the walks over the tree recurse. */
const MAX_DEPTH = 1000;

export function parseHtml(html: string): Node {
  let depth = 0;
  const treeAdapter = {
    ...defaultTreeAdapter,
    onItemPush: (): void => {
      if (++depth > MAX_DEPTH) throw unreadable('too-large', `Its elements are nested more than ${MAX_DEPTH} deep`);
    },
    onItemPop: (): number => depth--,
  };
  return parse(html, { treeAdapter, scriptingEnabled: false });
}

export const isElement = (node: Node): node is Element => 'tagName' in node;
export const childrenOf = (node: Node): Node[] => ('childNodes' in node ? node.childNodes : []);

export const attribute = (element: Element, name: string): string | undefined =>
  element.attrs.find((attr) => attr.name === name)?.value;

export function elementsIn(node: Node, found: Element[] = []): Element[] {
  if (isElement(node)) found.push(node);
  for (const child of childrenOf(node)) elementsIn(child, found);
  return found;
}

export function textIn(node: Node): string {
  if ('value' in node) return node.value;
  return node.nodeName === 'br' ? '\n' : childrenOf(node).map(textIn).join('');
}
