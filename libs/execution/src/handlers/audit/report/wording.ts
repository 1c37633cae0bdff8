// How values are written in the report.
import { LIMITS, wholeCharacters, type Json } from '#kernel';
import type { Source, Usage } from '../../../contract/index.js';
import type { Fact, Quote } from './page.js';

export const count = (number: number, thing: string): string =>
  `${number.toLocaleString('en')} ${thing}${number === 1 ? '' : 's'}`;

export function clipped(text: string, length: number = LIMITS.reportTextLength): string {
  if (text.length <= length) return text;
  const kept = wholeCharacters(text.slice(0, length));
  return `${kept}… [${count(text.length - kept.length, 'more character')} left out]`;
}

export const timeOf = (at: string): string => `${at.slice(0, 10)} ${at.slice(11, 19)} UTC`;

export function durationOf(from: string, to: string): string {
  const ms = Date.parse(to) - Date.parse(from);
  if (ms < 1000) return `${ms} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export function tokensOf({ inputTokens, outputTokens }: Usage): string | undefined {
  const shown = (tokens: number | null): string => tokens?.toLocaleString('en') ?? '?';
  return (inputTokens ?? outputTokens) === null ? undefined : `${shown(inputTokens)} in, ${shown(outputTokens)} out`;
}

export const joined = (...texts: (string | false | null | undefined)[]): string => texts.filter(Boolean).join(' · ');

/** `HttpResponded` as "HTTP responded". */
export function inWords(name: string): string {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|-/g, ' ').toLowerCase();
  const known = words.replace(/\b(http|mcp|llm|ai|url)\b/g, (word) => word.toUpperCase());
  return known.charAt(0).toUpperCase() + known.slice(1);
}

/** Those that have a value. */
export const factsOf = (facts: Record<string, string | false | null | undefined>): Fact[] =>
  Object.entries(facts).flatMap(([name, value]) => (value ? { name, value } : []));

export function quoteOf(name: string, value: Json | object, note = ''): Quote {
  const isCode = typeof value !== 'string';
  // Indenting a deep value multiplies its length.
  const flat = isCode ? JSON.stringify(value) : value;
  const text = isCode && flat.length < 4000 ? JSON.stringify(value, null, 2) : flat;
  return { name, value: text === '' ? '(empty)' : clipped(text), note, href: '', isCode };
}

/** Its name, link and description. Only a web address becomes a link. */
export function citationOf(source: Source): Pick<Quote, 'name' | 'href' | 'note'> {
  const { title, document, version, url, score, page, section, site } = source;
  const link = url === undefined ? null : URL.parse(url);
  const href = link?.protocol === 'http:' || link?.protocol === 'https:' ? link.href : '';
  const note = joined(
    site === undefined ? `${document}, version ${version}` : `found on ${site}`,
    page !== undefined && `page ${page}`,
    section,
    `score ${score.toFixed(2)}`,
    url,
  );
  return { name: title, href, note };
}
