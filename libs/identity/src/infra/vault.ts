import { hkdfSync } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { CompactEncrypt, compactDecrypt } from 'jose';
import { Settings } from '#platform';

/** Encrypts with a key derived from RUNLEDGER_SECRET_KEY and the value's place, so a row copied elsewhere does not open. */
@Injectable()
export class Vault {
  constructor(private readonly settings: Settings) {}

  seal(place: readonly string[], text: string): Promise<string> {
    return new CompactEncrypt(Buffer.from(text))
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .encrypt(this.keyFor(place));
  }

  async open(place: readonly string[], sealed: string): Promise<string> {
    const { plaintext } = await compactDecrypt(sealed, this.keyFor(place));
    return Buffer.from(plaintext).toString();
  }

  private keyFor(place: readonly string[]): Uint8Array {
    return new Uint8Array(hkdfSync('sha256', this.settings.keys.secret, JSON.stringify(place), 'runledger vault', 32));
  }
}
