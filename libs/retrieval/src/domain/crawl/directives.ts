/** The name by which robots.txt and X-Robots-Tag address us. */
export const PRODUCT_TOKEN = 'runledger';

/** Directives with a value, which may be "none". Any other word before a colon names a crawler. */
const WITH_VALUE = /(unavailable_after|max-snippet|max-(image|video)-preview) ?: ?[\w-]*/g;

function ownDirectives(value: string): string[] {
  let isForUs = true;
  return value
    .toLowerCase()
    .replace(WITH_VALUE, '')
    .split(',')
    .flatMap((part) => {
      const [, name, rest = part] = /^([a-z][\w-]*) ?:(.*)$/s.exec(part.trim()) ?? [];
      if (name) isForUs = name === PRODUCT_TOKEN;
      return isForUs ? rest.split(/\s+/) : [];
    });
}

/** What a page allows, by its X-Robots-Tag headers and robots meta tags. */
export function permissionsOf(values: readonly string[]): { index: boolean; follow: boolean } {
  const directives = new Set(values.flatMap(ownDirectives));
  const allows = (refusal: string): boolean => !directives.has(refusal) && !directives.has('none');
  return { index: allows('noindex'), follow: allows('nofollow') };
}
