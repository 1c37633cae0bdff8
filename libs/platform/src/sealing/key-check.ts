import { hkdfSync } from 'node:crypto';

/** Tells one secret key from another, and opens nothing. */
export function keyCheckOf(secretKey: string): string {
  return Buffer.from(hkdfSync('sha256', secretKey, '', 'runledger key check', 16)).toString('hex');
}
