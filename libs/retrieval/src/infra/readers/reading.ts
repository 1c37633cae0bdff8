import { LIMITS, RunledgerError, type Finding } from '#kernel';
import type { FileFormat } from '../../contract/index.js';

export interface How {
  format: FileFormat | 'sitemap';
  /** From an HTTP header. */
  charset?: string;
}

/** What an HTML page tells a crawler. */
export interface PageFacts {
  /** As they are written, without those marked `rel=nofollow`. */
  links: string[];
  base?: string;
  /** The tokens of `<meta name="robots">`, in lower case. */
  robots: string[];
}

export interface Sitemap {
  /** An index lists other sitemaps. */
  is: 'urlset' | 'sitemapindex';
  links: string[];
}

export interface Reading {
  /** Fit to be a document's title. */
  title?: string;
  /** Headings are `#` lines, blank lines part paragraphs, and a form feed ends each page. It may be empty. */
  text: string;
  page?: PageFacts;
  sitemap?: Sitemap;
  warnings?: Finding[];
}

export type Cause = 'no-text' | 'encrypted' | 'unsupported-encoding' | 'damaged' | 'too-large' | 'too-slow';

export interface Refusal {
  code: Cause;
  message: string;
}

export function unreadable(code: Cause, message: string): RunledgerError {
  return new RunledgerError(code === 'too-large' ? code : 'invalid', message, [{ code, message }]);
}

export function requireLength(length: number): void {
  if (length <= LIMITS.documentLength) return;
  throw unreadable('too-large', `The text is longer than a document's ${LIMITS.documentLength} characters; split it`);
}

export interface Job extends How {
  bytes: Uint8Array;
}

/** A reader that is `spent` takes no other job. */
export type Answer = { reading: Reading } | { refusal: Refusal; spent?: boolean };
