import { PASSAGE_LENGTH } from './pieces.js';

export type Vector = readonly number[];

/** The cosine similarity that one model gives, on average, to a question and a passage. */
export interface Calibration {
  unrelated: number;
  related: number;
}

/** Of the questions, this share must be nearest to their own passage, or the model has not understood them. */
const UNDERSTOOD = 0.75;
/** More alike than this, the samples are all one to the model, and say nothing of it. */
const ALL_ALIKE = 0.95;

/** What a model is given of a passage. */
export function embeddedText(title: string, section: string | undefined, text: string): string {
  return [title, section, text].filter(Boolean).join('\n\n');
}

/** What a model is given of a query: of a long one both ends, where a message has its question. */
export function embeddedQuery(query: string): string {
  const end = PASSAGE_LENGTH / 4;
  return query.length > 2 * end ? `${query.slice(0, end)}\n${query.slice(-end)}` : query;
}

const dot = (a: Vector, b: Vector): number => a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
const cosine = (a: Vector, b: Vector): number => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0;
const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** From the vectors of some questions, and of the passages that answer them, in the same order. */
export function calibrate(questions: readonly Vector[], passages: readonly Vector[]): Calibration {
  const pairs = questions.map((question, own) => ({
    own: cosine(question, passages[own] ?? []),
    others: passages.filter((_, index) => index !== own).map((passage) => cosine(question, passage)),
  }));
  const unrelated = mean(pairs.flatMap(({ others }) => others));
  if (mean(pairs.map(({ own, others }) => Number(own > Math.max(...others)))) >= UNDERSTOOD)
    return { unrelated, related: mean(pairs.map(({ own }) => own)) };
  // A model for another language, say. Most put related texts about halfway to sameness.
  const base = unrelated < ALL_ALIKE ? unrelated : 0;
  return { unrelated: base, related: (base + 1) / 2 };
}
