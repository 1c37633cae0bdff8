import type { Variable } from '#contract/workflows';
import { LIMITS } from '#kernel';
import type { RunState } from '../state.js';
import { asText } from '../text.js';
import { NodeFailure } from './executor.js';
import { escapeOf, piecesOf, valueOf } from './substitution.js';

/** Marks where a value stood. No encoded value holds it. */
const MARK = '\0';
const DOT_SEGMENT = /^(\.|%2e){1,2}$/i;

function refuse(cause: string): never {
  throw new NodeFailure('invalid-url', cause);
}

function marked(template: string, declared: readonly Variable[], state: RunState): string {
  let url = '';
  const pieces = piecesOf(template, declared);
  pieces.forEach((piece, index) => {
    if (typeof piece === 'string') {
      url += piece;
    } else {
      const text = asText(valueOf(state, piece.variable.name)?.value ?? '', escapeOf(piece.variable));
      const isBase = index === 1 && pieces[0] === '';
      url += isBase ? text : MARK + encodeURIComponent(text.toWellFormed());
    }
    if (url.length > LIMITS.urlLength) refuse(`Its URL would be longer than ${LIMITS.urlLength} characters`);
  });
  return url;
}

/** Fills in a URL so that each value stays text: it can add no segment, parameter or fragment, and climb out of none. */
export function buildUrl(template: string, declared: readonly Variable[], state: RunState): string {
  const withMarks = marked(template.trim(), declared, state);
  const [path = ''] = withMarks.split(/[?#]/, 1);
  const climbs = (segment: string): boolean => segment.includes(MARK) && DOT_SEGMENT.test(segment.replaceAll(MARK, ''));
  if (path.split(/[/\\]/).some(climbs)) refuse('A value would make a "." or ".." segment in its URL');

  const url = withMarks.replaceAll(MARK, '');
  // Appended, not resolved as a browser would: the site's context path must stay.
  if (url.startsWith('/'))
    return (state.start.data.site ?? refuse('Its URL is relative, and the tenant has no connected site')) + url;
  if (!/^https?:\/\//i.test(url)) refuse('Its URL does not begin with http:// or https://');
  return url;
}
