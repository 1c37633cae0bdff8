import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { openValue, sealValue } from '#contract/identity';
import { requireMatch, RunledgerError, type Caller } from '#kernel';
import { Clock, Database, Ledger, Questions } from '#platform';
import { SigningSecretRotated, type Rotation } from '../../contract/index.js';
import type { Signed, SignedThings } from './signed-things.js';

/** What is sealed: the newest first, and perhaps the one before it with the end of its time. */
type Ring = { secret: string; until?: number }[];
type Place = [kind: 'trigger' | 'webhook', tenant: string, code: string];

export const newSecret = (): string => `whsec_${randomBytes(32).toString('base64')}`;

@Injectable()
export class SigningSecrets {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly clock: Clock,
  ) {}

  async make(place: Place, secret = newSecret(), older: Ring = []): Promise<{ secret: string; sealed: string }> {
    const text = JSON.stringify([{ secret }, ...older]);
    return { secret, sealed: await this.questions.ask(sealValue, { place, text }) };
  }

  /** Those that work now, the newest first. */
  async inForce(place: Place, sealed: string): Promise<string[]> {
    if (!sealed) return [];
    const ring = JSON.parse(await this.questions.ask(openValue, { place, sealed })) as Ring;
    return ring.filter(({ until = Infinity }) => until > this.clock.now()).map(({ secret }) => secret);
  }

  /** `seen` is the row as the caller has read it. */
  async rotate<Definition, State>(
    caller: Caller,
    things: SignedThings<Definition, State>,
    seen: Signed<Definition>,
    { code, ifMatch, secret: given, keepOldSeconds }: Rotation,
  ): Promise<{ row: Signed<Definition> & State; secret: string }> {
    const place: Place = [things.kind, caller.tenant, code];
    const [old] = keepOldSeconds > 0 ? await this.inForce(place, seen.sealed) : [];
    const kept = old === undefined ? [] : [{ secret: old, until: this.clock.now() + keepOldSeconds * 1000 }];
    const { secret, sealed } = await this.make(place, given, kept);
    return this.db.inTenant(caller, async (tx) => {
      const stream = await things.lock(this.ledger, tx, code);
      const before = await things.require(tx, code);
      requireMatch(ifMatch, before.version);
      if (before.version !== seen.version)
        throw new RunledgerError('conflict', `The ${things.kind} was changed at the same moment; try again`);
      const appended = await stream.append(SigningSecretRotated, undefined, { keepOldSeconds });
      const row = { ...before, ...appended, sealed };
      await things.write(tx, row);
      return { row, secret };
    });
  }
}
