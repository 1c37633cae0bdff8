import { RunledgerError, type Json } from '#kernel';

const MOST_VALUES = 100_000;
const CHARACTERS_IN_VALUE = 50;

/** Bounds an import's work. Templates, queries in strings and alternatives can each multiply the file's size. */
export class Budget {
  private spent = 0;

  spend(values: number): void {
    this.spent += values;
    if (this.spent <= MOST_VALUES) return;
    throw new RunledgerError(
      'too-large',
      `The blueprint comes to more than ${MOST_VALUES} values once it is filled in`,
    );
  }

  spendOn(value: Json): void {
    this.spend(1 + (typeof value === 'string' ? value.length / CHARACTERS_IN_VALUE : 0));
    if (typeof value !== 'object' || value === null) return;
    if (!Array.isArray(value)) for (const key of Object.keys(value)) this.spend(key.length / CHARACTERS_IN_VALUE);
    for (const item of Object.values(value)) this.spendOn(item);
  }
}
