export const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, ' ').trim();

export function heading(level: number, text: string): string {
  const name = oneLine(text);
  return name && `${'#'.repeat(Math.min(level, 6))} ${name}`;
}

/** Indents the lines that would be taken for a heading or a fence. */
export const prose = (text: string): string => text.replace(/^(?=#{1,6} |```)/gm, ' ');

export function fenced(code: string, language = ''): string {
  return code.trim() && `\`\`\`${language}\n${code.replace(/^(?=```)/gm, ' ').trimEnd()}\n\`\`\``;
}

export const paragraphs = (blocks: readonly string[]): string => blocks.filter(Boolean).join('\n\n');

export const isHeading = (block: string): boolean => /^#{1,6} /.test(block);

/** The heading that stands over all the rest. One of several chapters' is no title. */
export function titleAmong(blocks: readonly string[]): string | undefined {
  const [first, ...rest] = blocks.filter(isHeading);
  return first?.startsWith('# ') && !rest.some((block) => block.startsWith('# ')) ? first.slice(2) : undefined;
}
