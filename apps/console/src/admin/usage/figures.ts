const WHOLE = new Intl.NumberFormat();
const BRIEF = new Intl.NumberFormat(undefined, { notation: 'compact' });
const MONEY = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const SMALL = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const UNITS = ['bytes', 'kB', 'MB', 'GB', 'TB'];

export const count = (value: number): string => WHOLE.format(value);
export const brief = (value: number): string => BRIEF.format(value);
/** A cost below a hundredth does not read as none. */
export const money = (value: number): string => (value > 0 && value < 0.01 ? SMALL : MONEY).format(value);

export function bytes(value: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), UNITS.length - 1);
  return `${SMALL.format(value / 1000 ** power)} ${UNITS[power] ?? ''}`;
}
