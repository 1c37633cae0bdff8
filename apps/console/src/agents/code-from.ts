/** A code to suggest for a title. */
export const codeFrom = (title: string): string => (title.toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? []).join('-');
