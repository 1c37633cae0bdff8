import { hkdfSync } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { CompactEncrypt, compactDecrypt, decodeProtectedHeader } from 'jose';
import { z } from 'zod';
import { StartupError, type SecretKeys } from '../settings/settings.js';
import { keyCheckOf } from './key-check.js';

const Header = z.object({ kid: z.string(), place: z.array(z.string()) });

/** What a sealed value says of itself. Only opening it proves that. */
export function headerOf(sealed: string): z.infer<typeof Header> | undefined {
  try {
    return Header.parse(decodeProtectedHeader(sealed));
  } catch {
    return undefined;
  }
}

const keyFor = (secret: string, place: readonly string[]): Uint8Array =>
  new Uint8Array(hkdfSync('sha256', secret, JSON.stringify(place), 'runledger vault', 32));

/**
 * Encrypts with a key derived from a secret and the value's place, so a row copied elsewhere does not open.
 * The header names both, so a value can be moved to another secret with no knowledge of its table.
 */
export class Sealer {
  /** Of the secrets. The first seals, and each opens. */
  readonly checks: string[];

  constructor(private readonly secrets: SecretKeys) {
    this.checks = secrets.map(keyCheckOf);
  }

  seal(place: readonly string[], text: string): Promise<string> {
    return new CompactEncrypt(Buffer.from(text))
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM', kid: this.checks[0], place })
      .encrypt(keyFor(this.secrets[0], place));
  }

  async open(place: readonly string[], sealed: string): Promise<string> {
    const header = headerOf(sealed);
    if (!header || !isDeepStrictEqual(header.place, place))
      throw new Error('The stored secret is lost, or was sealed for another place; enter it again');
    const secret = this.secrets[this.checks.indexOf(header.kid)];
    if (secret === undefined) throw new Error('The stored secret was sealed with another RUNLEDGER_SECRET_KEY');
    const { plaintext } = await compactDecrypt(sealed, keyFor(secret, place));
    return Buffer.from(plaintext).toString();
  }

  /** The value as `next` seals it, for the same place. Undefined if it does not open. */
  async handTo(next: Sealer, sealed: string): Promise<string | undefined> {
    const place = headerOf(sealed)?.place ?? [];
    const text = await this.open(place, sealed).catch(() => undefined);
    return text === undefined ? undefined : next.seal(place, text);
  }

  /** Before anything is sealed: refuses keys that would not open all that is stored, and notes the one that seals. */
  async admit(db: { call<Row>(name: 'platform.admit_keys', parameters: unknown[]): Promise<Row[]> }): Promise<void> {
    const [answer] = await db.call<{ admitted: boolean }>('platform.admit_keys', [this.checks]);
    if (answer?.admitted) return;
    throw new StartupError(
      "RUNLEDGER_SECRET_KEY: this is not the key that encrypted this installation's data. " +
        'Until `runledger secret-key rotate` has finished, give the other one as RUNLEDGER_PREVIOUS_SECRET_KEY',
    );
  }
}
