// The part of FreeMarker and Velocity that notifications use: variables, and a choice on whether one has content.
import type { TemplatePart, WrittenDeed } from '../contract/index.js';

type Language = WrittenDeed['language'];

/** The groups say what a tag is. `other` is the beginning of one that we do not know. */
const TAGS: Record<Language, RegExp> = {
  text: /\{\{(?<name>[^{}]+)\}\}/g,
  freemarker: new RegExp(
    [
      /\$\{\s*(?<name>\w+)\s*(?:!(?:"(?<fallback>[^"]{0,200})")?|\?html|\?trim)?\s*\}/,
      /<#if\s+(?<ifSet>\w+)(?:\?has_content|\?\?)\s*>/,
      /(?<otherwise><#else\s*\/?>)|(?<end><\/#if\s*>)|(?<other>(?:\$\{|<[#@])[^<>{}]{0,100}[}>]?)/,
    ]
      .map(({ source }) => source)
      .join('|'),
    'g',
  ),
  velocity: new RegExp(
    [
      /\$!?(?:\{(?<braced>[a-zA-Z]\w*)\}|(?<name>[a-zA-Z]\w*)\b(?!\.[a-zA-Z]))/,
      /#if\s*\(\s*\$!?\{?(?<ifSet>\w+)\}?\s*(?:!=\s*""\s*)?\)/,
      /(?<otherwise>#else\b|#\{else\})|(?<end>#end\b|#\{end\})/,
      /(?<other>\$!?\{?[a-zA-Z][\w.]*|#(?:if|elseif|set|foreach|macro|parse|include)\b)/,
    ]
      .map(({ source }) => source)
      .join('|'),
    'g',
  ),
};

const DEEPEST = 10;

export interface Template {
  parts: TemplatePart[];
  /** The first tag that is not understood. It stays in the text as it was written. */
  stranger?: string;
}

export function parseTemplate(text: string, language: Language): Template {
  const template: Template = { parts: [] };
  const open: { choice: Extract<TemplatePart, { ifSet: string }>; outer: TemplatePart[] }[] = [];
  let parts = template.parts;
  let from = 0;
  for (const { 0: tag, index, groups = {} } of text.matchAll(TAGS[language])) {
    const { name = groups.braced, fallback, ifSet, otherwise, end } = groups;
    if (index > from) parts.push(text.slice(from, index));
    from = index + tag.length;
    const innermost = open.at(-1);
    if (name) {
      parts.push(fallback ? { ifSet: name, yes: [{ name }], no: [fallback] } : { name: name.trim() });
    } else if (ifSet && open.length < DEEPEST) {
      const choice = { ifSet, yes: [], no: [] };
      parts.push(choice);
      open.push({ choice, outer: parts });
      parts = choice.yes;
    } else if (otherwise && innermost) {
      parts = innermost.choice.no;
    } else if (end && innermost) {
      parts = innermost.outer;
      open.pop();
    } else {
      parts.push(tag);
      template.stranger ??= tag;
    }
  }
  if (from < text.length) parts.push(text.slice(from));
  return template;
}
