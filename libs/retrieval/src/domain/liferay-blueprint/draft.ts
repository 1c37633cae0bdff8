import { LIMITS, type Finding } from '#kernel';
import { type Filter } from '../../contract/index.js';
import { additionOf, type Addition, type Preference } from './boosts.js';
import { Budget } from './budget.js';
import type { Query } from './query.js';
import { shown, Unsupported } from './refusals.js';
import { isPlaceholder, requirementsOf } from './requirements.js';

/** Where something stands in the export: the name that people know, and the path. */
export interface Place {
  name: string;
  path: string;
}

export const inside = ({ name, path }: Place, step: string): Place => ({ name, path: `${path}.${step}` });

/** The native blueprint as it grows, with what could not be put in it. */
export class Draft {
  readonly budget = new Budget();
  types: string[] = [];
  readonly filters: Filter[] = [];
  readonly additions: Addition[] = [];
  readonly errors: Finding[] = [];
  readonly warnings: Finding[] = [];
  /** The post-filters of all elements make one bool query, in which `should` selects only if nothing else does. */
  readonly postFilter = { selects: false, should: [] as { place: Place; query: Query }[] };

  warn({ name, path }: Place, code: string, text: string): void {
    this.warnings.push({ code, message: `${name}: ${text}`, field: path });
  }

  /** Runs a step that may narrow the search. To leave it out would widen it, so a failure is an error. */
  narrowing({ name, path }: Place, step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.errors.push({ code: 'unsupported-filter', message: `${name}: ${error.message}`, field: path });
    }
  }

  /** Runs a step that only affects the order, so a failure is a warning. */
  ranking(place: Place, step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.warn(place, 'unsupported-boost', `a boost is left out: ${error.message}`);
    }
  }

  require(place: Place, query: Query, negated = false): void {
    for (const [first, ...or] of requirementsOf(query, negated, this.budget)) {
      if (this.filters.length === LIMITS.blueprintClauses) {
        throw new Unsupported(`a blueprint has at most ${LIMITS.blueprintClauses} filters`);
      }
      if (!first) this.warn(place, 'matches-nothing', 'no document can pass this filter');
      const test = first ?? { field: 'type', anyOf: [] };
      this.filters.push(or.length > 0 ? { ...test, or } : test);
      for (const { anyOf = [] } of [test, ...or]) this.notePlaceholder(place, anyOf);
    }
  }

  prefer(place: Place, preferences: Preference[]): void {
    for (const preference of preferences) {
      this.ranking(place, () => {
        if (this.additions.length === LIMITS.blueprintClauses) {
          throw new Unsupported(`a blueprint has at most ${LIMITS.blueprintClauses} boosts`);
        }
        const addition = additionOf(preference, this.budget);
        this.additions.push(addition);
        this.notePlaceholder(place, addition.anyOf);
      });
    }
  }

  private notePlaceholder(place: Place, values: Addition['anyOf']): void {
    const value = values.find(isPlaceholder);
    if (value)
      this.warn(place, 'placeholder', `${shown(value)} is a site initializer's placeholder; put the real id there`);
  }
}
