import { SITE_URL_VARIABLE, splitAtPlaceholders, type Variable } from '#contract/workflows';
import { LIMITS } from '#kernel';
import { SITE_REF, type RunState } from '../state.js';
import { Composition, type Sourced } from '../text.js';
import { NodeFailure } from './executor.js';

/** A piece of a template: the author's text, or the place of a declared variable. */
export type Piece<V> = string | { variable: V };

/** One pass: what a value holds is never looked at again, and an undeclared name stays as it was written. */
export function piecesOf<V extends Variable>(template: string, declared: readonly V[]): Piece<V>[] {
  const byName = new Map(declared.toReversed().map((variable) => [variable.name, variable]));
  return splitAtPlaceholders(template).map((text, index) => {
    if (index % 2 === 0) return text;
    const variable = byName.get(text);
    return variable ? { variable } : `{{${text}}}`;
  });
}

export const escapeOf = ({ type }: Pick<Variable, 'type'>): 'json' | undefined =>
  type === 'json' ? 'json' : undefined;

/** Undefined for a variable with no value, which null also is. */
export function valueOf(state: RunState, name: string): Sourced | undefined {
  const { site } = state.start.data;
  if (name === SITE_URL_VARIABLE) return site === undefined ? undefined : { value: site, ref: SITE_REF };
  const variable = state.variables.get(name);
  return variable?.value === null ? undefined : variable;
}

export function requireWithinLimit(length: number): void {
  if (length > LIMITS.valueLength) {
    throw new NodeFailure('value-too-large', `Its text would be longer than ${LIMITS.valueLength} characters`);
  }
}

export function substitute(
  template: string,
  declared: readonly Variable[],
  state: RunState,
  into = new Composition(),
): Composition {
  for (const piece of piecesOf(template, declared)) {
    if (typeof piece === 'string') {
      into.literal(piece);
    } else {
      const value = valueOf(state, piece.variable.name);
      if (value) into.quote(value, escapeOf(piece.variable));
    }
    requireWithinLimit(into.length);
  }
  return into;
}
