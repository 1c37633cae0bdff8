import { marked, type MarkedToken } from 'marked';
import { isMap, parseDocument } from 'yaml';
import type { Reading } from '../reading.js';
import { blocksOf } from './html-blocks.js';
import { parseHtml } from './html-tree.js';
import { fenced, heading, paragraphs, prose, titleAmong } from './lines.js';

const YAML_MATTER = /^---[ \t]*\n(?!\n)(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)/s;
const TOML_MATTER = /^\+\+\+[ \t]*\n(.*?\n)??\+\+\+[ \t]*(?:\n|$)/s;
/** Editors embed pictures so. */
const EMBEDDED = /\bdata:[\w.+-]+\/[\w.+-]+;base64,[\w+/=]+/g;

function withoutFrontMatter(source: string): { title?: string; body: string } {
  const toml = TOML_MATTER.exec(source);
  if (toml) return { title: /^title *= *(["'])(.*)\1/m.exec(toml[1] ?? '')?.[2], body: source.slice(toml[0].length) };
  const yaml = YAML_MATTER.exec(source);
  const matter = parseDocument(yaml?.[1] ?? '', { schema: 'failsafe', uniqueKeys: false });
  // Text between two rules is no front matter.
  if (!yaml || !isMap(matter.contents)) return { body: source };
  const title = matter.get('title');
  return { title: typeof title === 'string' ? title : undefined, body: source.slice(yaml[0].length) };
}

const blocksIn = (html: string): string[] => blocksOf(parseHtml(html));

/** Prose stays as it was written: a model reads Markdown well, and its links keep their addresses. */
function blocksFor(token: MarkedToken): string[] {
  if (token.type === 'heading') {
    const name = blocksIn(marked.Parser.parseInline(token.tokens)).join(' ');
    return [heading(token.depth, name.replace(/\{#[\w-]+\}$/, ''))];
  }
  if (token.type === 'code') return [fenced(token.text, /^[\w+#-]*/.exec(token.lang ?? '')?.[0])];
  if (token.type === 'html') return blocksIn(token.raw);
  if (token.type === 'hr') return [];
  return [prose(token.raw.replace(/^\n+/, '').trimEnd())];
}

export function readMarkdown(source: string): Reading {
  const { title, body } = withoutFrontMatter(source.replaceAll('\f', '\n').replace(EMBEDDED, ''));
  const blocks = (marked.lexer(body) as MarkedToken[]).flatMap(blocksFor);
  return { title: title?.trim() ? title : titleAmong(blocks), text: paragraphs(blocks) };
}
