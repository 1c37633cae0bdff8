// Liferay's JSON is an image of its XML, element for element.
import { isObject, LIMITS, type JsonObject } from '#kernel';
import { clip } from '../../findings.js';
import { CDATA, tidyElement, tooDeep, tooManyElements, unreadable, type Element } from './element.js';
import { escapeText } from './xml.js';

export const TAG = '#tag-name';
const TAB = '    ';
const NAMED: Partial<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** Liferay pastes a `#value` into XML, so references count. It does not escape what it writes there, so a bare `&` stays. */
function unescaped(value: string): string {
  const [, cdata] = /^\s*<!\[CDATA\[(.*)\]\]>\s*$/s.exec(value) ?? [];
  if (cdata !== undefined) return cdata.replaceAll(']]><![CDATA[', '');
  return value.replace(/&(amp|lt|gt|quot|apos|#\d{1,6}|#x[\da-fA-F]{1,5});/g, (_, name: string) => {
    return NAMED[name] ?? String.fromCodePoint(Number(`0${name.slice(1)}`));
  });
}

const isScalar = (value: unknown): value is string | number | boolean => typeof value !== 'object';
const listOf = (value: unknown): unknown[] => [value ?? []].flat();

export function readJsonImage(image: unknown): Element {
  let count = 0;
  const convert = (given: unknown, path: string, depth: number): Element => {
    if (depth > LIMITS.xmlDepth) throw tooDeep();
    if (++count > LIMITS.xmlElements) throw tooManyElements();
    if (!isObject(given) || typeof given[TAG] !== 'string')
      throw unreadable('malformed-element', `${clip(path)} must be an object with a "${TAG}"`);
    const { [TAG]: tag, '#value': value, '#cdata-value': lines, '#child-nodes': nodes, ...others } = given;
    const asText = (item: unknown, key: string): string => {
      if (item === null || item === undefined) return '';
      if (isScalar(item)) return String(item);
      throw unreadable('malformed-element', `${clip(path)} must have text as its "${clip(key)}"`);
    };
    const cdata = listOf(lines).map((line) => asText(line, '#cdata-value'));
    return tidyElement(
      tag,
      Object.entries(others).map(([name, item]) => [name, asText(item, name)]),
      unescaped(asText(value, '#value')) + cdata.join('\n').replace(/\r\n?/g, '\n').replaceAll(TAB, '\t'),
      listOf(nodes).map((node, index) => convert(node, `${path}[${index}]`, depth + 1)),
    );
  };
  return convert(image, '#child-nodes', 1);
}

function contentOf(tag: string, text: string): JsonObject {
  const spaced = text.replaceAll('\t', TAB);
  const survives = spaced.replaceAll(TAB, '\t') === text && !/\r|\]\]>/.test(text);
  return CDATA.has(tag) && survives ? { '#cdata-value': spaced.split('\n') } : { '#value': escapeText(text) };
}

export function writeJsonImage({ tag, attributes, text, children }: Element): JsonObject {
  return {
    [TAG]: tag,
    ...attributes,
    ...(text && contentOf(tag, text)),
    ...(children && { '#child-nodes': children.map(writeJsonImage) }),
  };
}
