/** "1 node", "1,200 nodes". */
export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** `dataSource`, `data-source`, `data_source` and `DataSource` all read "Data source". */
export function inWords(name: string): string {
  const words = name.replace(/(?<=[a-z\d])(?=[A-Z])|[-_]/g, ' ').toLowerCase();
  return sentence(words.replace(/\b(http|mcp|url)\b/g, (letters) => letters.toUpperCase()));
}

export const joined = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(' · ');
