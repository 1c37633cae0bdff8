import { LIMITS } from '#kernel';
import { CUT_OFF } from '../contract/index.js';
import { countTerms } from './analyser.js';
import type { Calibration } from './meaning.js';

export const BM25 = {
  k1: 1.2,
  b: 0.75,
  /** A word in the title counts as this many in the text. */
  titleWeight: 2,
  /** The least share of its weight that a term earns in a passage that has it, however long the passage is. */
  floor: 0.6,
} as const;

/** One tenant's index. */
export interface Totals {
  passages: number;
  /** The number of terms in all passages. */
  length: number;
}

export interface TermFrequency {
  term: string;
  /** How many passages have it. */
  passages: number;
}

export interface WeightedTerm {
  term: string;
  weight: number;
}

/** Imagined passages with no word of the query. With them, a word in all of three documents still counts. */
const PRIOR_PASSAGES = 10;

/** A long message has many words that no document has. More than these say no more about it. */
const MOST_UNKNOWN = 6;

/** Words that are common everywhere, though a few pages cannot show it. */
const EVERYDAY = countTerms(
  'day week month year time today first last next new good best long work make use take go give find way thing one',
).counts;

function rarity(totals: Totals, passages: number): number {
  // The totals are read apart from the frequencies, and may be a write behind.
  const others = Math.max(totals.passages - passages, 0) + PRIOR_PASSAGES;
  return Math.log(1 + (others + 0.5) / (passages + 0.5));
}

/** How far the statistics can be believed: 0 up to a thousand terms, 1 from half a million on. */
function maturity({ length }: Totals): number {
  return Math.min(Math.max(Math.log(length / 1000) / Math.log(500), 0), 1);
}

/**
 * The terms to look for, with their inverse document frequencies scaled so that a match that is just good enough
 * scores `CUT_OFF`. One factor scales them all, so it decides what is dropped, and never the order.
 */
export function weighTerms(totals: Totals, query: readonly TermFrequency[]): WeightedTerm[] {
  const bySize = (small: number, large: number): number => small + (large - small) * maturity(totals);
  const share = (term: string): number => (EVERYDAY.has(term) ? bySize(0.4, 1) : 1);
  const known = query
    .filter(({ passages }) => passages > 0)
    .sort((a, b) => a.passages - b.passages)
    .slice(0, LIMITS.queryTerms);
  if (!known[0]) return [];
  const weights = known.map(({ term, passages }) => ({ term, weight: rarity(totals, passages) * share(term) }));

  // The worth of one telling word. A large library knows it; a small one has only the query's best word to go by.
  const unit = bySize(rarity(totals, known[0].passages), rarity(totals, 1));
  // A word that a large library lacks points to another subject. A small one lacks most words.
  const unknown = query.reduce((sum, { term, passages }) => sum + (passages > 0 ? 0 : share(term)), 0);
  const asked =
    weights.reduce((sum, { weight }) => sum + weight, 0) + Math.min(unknown, MOST_UNKNOWN) * unit * bySize(0.5, 1);
  const enough = Math.min(
    // A passage with every word of the query always passes.
    BM25.floor * asked,
    // The more is asked, the smaller the share of it that one passage must hold, though one word in six is chance,
    Math.max(bySize(0.55, 0.9) * Math.sqrt(asked * unit), bySize(0.375, 0) * asked),
    // and about two telling words are enough for a query of any length.
    bySize(1.6, 2.2) * unit,
  );
  return weights.map(({ term, weight }) => ({ term, weight: (weight * CUT_OFF) / enough }));
}

/** What the similarity of a typical question and its answer adds. By meaning alone, a little less passes the cut-off. */
const TYPICAL_MEANING = 7;

/** Similarity adds nothing up to `zero`, a third of the way from unrelated to related, and `slope` for each unit above. */
export function meaningScale({ unrelated, related }: Calibration): { zero: number; slope: number } {
  const zero = unrelated + (related - unrelated) / 3;
  return { zero, slope: TYPICAL_MEANING / (related - zero) };
}
