/** Tomcat takes 8 KB for the request line and the headers together, and the token needs its share. */
export const QUERY_BYTES = 4000;

export interface SiteQuery {
  query: string;
  blueprint?: string;
  limit: number;
}

/** A URL escapes the apostrophe too, so it is counted as it will be sent. */
const encoded = (text: string): string => encodeURIComponent(text.toWellFormed()).replaceAll("'", '%27');

function asManyAsFit(characters: string[], bytes: number): string[] {
  let used = 0;
  const beyond = characters.findIndex((character) => (used += encoded(character).length) > bytes);
  return beyond === -1 ? characters : characters.slice(0, beyond);
}

/** A long message has its question at one end or the other, so the middle goes. */
function ends(query: string): string {
  const half = (QUERY_BYTES - encoded(' ').length) / 2;
  const head = asManyAsFit(Array.from(query.slice(0, QUERY_BYTES)), half);
  const tail = asManyAsFit(Array.from(query.slice(-QUERY_BYTES)).reverse(), half).reverse();
  return `${head.join('')} ${tail.join('')}`;
}

export function searchUrl(site: string, { query, blueprint, limit }: SiteQuery): { url: URL; shortened: boolean } {
  const shortened = query.length > QUERY_BYTES || encoded(query).length > QUERY_BYTES;
  const search = encoded(shortened ? ends(query) : query);
  const narrowed = blueprint === undefined ? '' : `&blueprintExternalReferenceCode=${encoded(blueprint)}`;
  return {
    url: new URL(`${site}/o/search/v1.0/search?page=1&pageSize=${limit}&search=${search}${narrowed}`),
    shortened,
  };
}
