import { z } from 'zod';
import { isObject, LIMITS, RunledgerError } from '#kernel';

/** An element of a Liferay file, read from the XML or from its JSON image. */
export interface Element {
  tag: string;
  attributes?: Record<string, string>;
  text?: string;
  children?: Element[];
  /** Where it begins in an XML file. Never stored. */
  line?: number;
}

export const isName = (name: string): boolean => /^(?!xml)[a-z][\w.-]{0,199}$/i.test(name);

const areAttributes = (value: unknown): boolean =>
  isObject(value) && Object.entries(value).every(([name, text]) => isName(name) && typeof text === 'string');

/** The `liferay` field of a native definition. */
export const KeptElements: z.ZodType<Element[]> = z.lazy(() =>
  z.array(
    z.strictObject({
      tag: z.string().refine(isName, 'must be the name of an element'),
      attributes: z.custom<Record<string, string>>(areAttributes, 'must be names with texts').optional(),
      text: z.string().optional(),
      children: KeptElements.optional(),
    }),
  ),
);

export const leaf = (tag: string, text: string): Element => ({ tag, ...(text && { text }) });
export const parent = (tag: string, children: Element[]): Element => ({
  tag,
  ...(children.length > 0 && { children }),
});

export const tagged = (elements: Element[], tag: string): Element[] => elements.filter((each) => each.tag === tag);
export const childrenOf = (elements: Element[]): Element[] => elements.flatMap(({ children = [] }) => children);
export const textOf = (elements: Element[], tag: string): string | undefined => tagged(elements, tag)[0]?.text;

export const LANGUAGE = 'en_US';

/** Of the labels in several languages, the one that names a node. */
export function shownLabel(labels: Element[]): Element | undefined {
  const worded = labels.filter(({ text }) => text);
  return worded.find(({ attributes }) => attributes?.['language-id'] === LANGUAGE) ?? worded[0];
}

/** Elements in which the space at either end counts. */
const UNTRIMMED = new Set(['request-body', 'script']);

/** Elements whose text Liferay writes as CDATA. */
export const CDATA = new Set([
  ...UNTRIMMED,
  ...['metadata', 'template', 'prompt', 'user-message', 'question', 'form-definition'],
  ...['input-variables', 'output-variables', 'rag', 'tools'],
]);

/** Gives both formats one form: no namespaces, no padding, nothing empty. */
export function tidyElement(name: string, attributes: [string, string][], text: string, children: Element[]): Element {
  const tag = name.slice(name.indexOf(':') + 1);
  const own = attributes.filter(([key]) => key !== 'xmlns' && !key.includes(':'));
  return {
    ...leaf(tag, UNTRIMMED.has(tag.toLowerCase()) ? text : text.trim()),
    ...(own.length > 0 && { attributes: Object.fromEntries(own) }),
    ...parent(tag, children),
  };
}

export function unreadable(code: string, message: string, line?: number): RunledgerError {
  return new RunledgerError('malformed', line ? `${message} (line ${line})` : message, [{ code, message, line }]);
}

export const tooDeep = (line?: number): RunledgerError =>
  unreadable('too-deep', `The workflow is nested more than ${LIMITS.xmlDepth} elements deep`, line);

export const tooManyElements = (): RunledgerError =>
  new RunledgerError('too-large', `The workflow has more than ${LIMITS.xmlElements} elements`);

export const ROOT = 'workflow-definition';
const NAMESPACE = 'urn:liferay.com:liferay-workflow_7.4.0';
export const ROOT_ATTRIBUTES = {
  xmlns: NAMESPACE,
  'xmlns:xsi': 'http://www.w3.org/2001/XMLSchema-instance',
  'xsi:schemaLocation': `${NAMESPACE} http://www.liferay.com/dtd/liferay-workflow-definition_7_4_0.xsd`,
};
