import { splitAtPlaceholders } from '../../contract/index.js';
import { clip, type NodeFindings } from '../findings.js';

export const CREDENTIALS_IN_URL = 'credentials-in-url';
export const RELATIVE_URL = 'relative-url';

/** An `@` before the path, with or without a scheme. */
const USER_PART = /^(?:[a-z]+:\/+|\/\/)?[^/?#]*@/i;

/** A variable after a colon may be the port, which takes digits. In a host name it takes letters. */
function withSampleValues(parts: string[]): string {
  return parts.map((part, index) => (index % 2 === 0 ? part : parts[index - 1]?.endsWith(':') ? '1' : 'x')).join('');
}

/** Checks the text that the author wrote. Whether the host may be reached is decided when the call is made. */
export function checkUrl(url: string, report: NodeFindings): void {
  const parts = splitAtPlaceholders(url);
  const sample = withSampleValues(parts);
  const startsWithVariable = parts[0] === '';
  if (USER_PART.test(sample)) {
    const advice = 'store it as a secret and name that in "credential"';
    report.error(CREDENTIALS_IN_URL, `must not have a user name or password in its URL; ${advice}`, 'url');
  } else if (url.startsWith('/')) {
    report.warn(RELATIVE_URL, 'has a relative URL, and no site is connected to resolve it against', 'url');
  } else if (!startsWithVariable && !(/^https?:\/\//i.test(sample) && URL.parse(sample))) {
    report.error('invalid-url', `has an invalid URL: ${clip(url)}`, 'url');
  }
}
