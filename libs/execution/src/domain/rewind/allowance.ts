import { RunledgerError } from '#kernel';
import { resolverOf } from '../event-view.js';
import { asText, type Resolve } from '../text.js';
import type { Recorded } from './steps.js';

/** Bounds the text that one answer restores. References let a small run read as a very large one. */
export class Allowance {
  private spent = 0;

  constructor(private readonly characters: number) {}

  get isSpent(): boolean {
    return this.spent > this.characters;
  }

  spend(characters: number): void {
    this.spent += characters;
    if (!this.isSpent) return;
    const message = `It would be longer than ${this.characters} characters; read the run's events, which come in pages`;
    throw new RunledgerError('too-large', message);
  }

  /** Follows references within a run, and spends what they come to. */
  resolverOf(run: readonly Recorded[]): Resolve {
    const resolve = resolverOf((seq) => {
      const recorded = run[seq - 1];
      if (!recorded) throw new Error(`There is no event ${seq}`);
      return recorded.event;
    });
    return (ref) => {
      const value = resolve(ref);
      this.spend(asText(value).length);
      return value;
    };
  }
}
