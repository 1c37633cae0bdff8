import { generateKeyPairSync, sign } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { CHECKPOINT_STREAM } from '#contract/execution';
import { LIMITS, RunledgerError, toPage, type Caller, type InputOf, type Page, type Scope } from '#kernel';
import { Answers, Clock, Database, Handles, Ledger, type Transaction } from '#platform';
import {
  checkpointStatement,
  keyStatement,
  listSigningKeys,
  placeOfSigningKey,
  rotateSigningKey,
  signCheckpoint,
  SIGNING_KEYS_STREAM,
  SigningKeyCreated,
  signingKeysOf,
  type Checkpoint,
  type LostSigningKeys,
  type SigningKey,
} from '../contract/index.js';
import { Vault } from '../infra/vault.js';

interface KeyRing extends Partial<LostSigningKeys> {
  /** Of the current key alone. */
  privateKey: string;
  current: SigningKey;
  retired: SigningKey[];
}

const keysOf = ({ retired, current }: KeyRing): SigningKey[] => [...retired, current];
const signed = (text: string, privateKey: string): string => sign(null, Buffer.from(text), privateKey).toString('hex');

function nextRing(tenant: string, createdAt: string, stored: KeyRing | LostSigningKeys | undefined): KeyRing {
  // A lost key can vouch for no successor, so a new line begins.
  const before = stored && 'current' in stored ? stored : undefined;
  const pair = generateKeyPairSync('ed25519');
  const privateKey = pair.privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  const key = Buffer.from(pair.publicKey.export({ format: 'jwk' }).x ?? '', 'base64url').toString('hex');
  const retired = before ? keysOf(before) : [];
  const fields = { tenant, number: retired.length + 1, key, createdAt };
  const signature = signed(keyStatement(fields), before?.privateKey ?? privateKey);
  return { privateKey, current: { ...fields, signature }, retired, lost: stored?.lost };
}

async function readSealed(tx: Transaction): Promise<string | undefined> {
  const sql = 'SELECT sealed FROM identity.checkpoint_keys WHERE tenant = $1';
  return (await tx.query<{ sealed: string }>(sql, [tx.tenant]))[0]?.sealed;
}

async function newestSigner(tx: Transaction): Promise<string | undefined> {
  const [newest] = await tx.query<{ payload: string | null }>(
    'SELECT payload FROM platform.events WHERE tenant = $1 AND stream = $2 ORDER BY seq DESC LIMIT 1',
    [tx.tenant, CHECKPOINT_STREAM],
  );
  return (JSON.parse(newest?.payload ?? '{}') as Partial<Checkpoint>).key;
}

/** A tenant's key for checkpoints. It signs those and its own successor, and is made when it is first needed. */
@Injectable()
export class SigningKeyHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly vault: Vault,
    private readonly clock: Clock,
  ) {}

  @Handles(listSigningKeys)
  async list({ tenant }: Caller, { limit, after }: InputOf<typeof listSigningKeys>): Promise<Page<SigningKey>> {
    const keys = keysOf((await this.stored(tenant)).ring).slice(Number(after ?? 0));
    return toPage(
      keys,
      limit,
      ({ number }) => String(number),
      (key) => key,
    );
  }

  @Handles(rotateSigningKey)
  async rotate(caller: Caller): Promise<SigningKey> {
    for (;;) {
      const stored = await this.stored(caller.tenant);
      if (stored.ring.current.number >= LIMITS.signingKeys)
        throw new RunledgerError('conflict', `A tenant has at most ${LIMITS.signingKeys} signing keys`);
      const ring = await this.replace(caller, stored);
      if (ring) return ring.current;
    }
  }

  @Answers(signingKeysOf)
  async keys({ tenant }: { tenant: string }): Promise<SigningKey[]> {
    const { ring } = await this.stored(tenant);
    if (!ring.lost) return keysOf(ring);
    // The first checkpoint after a reset extends one that a lost key has signed.
    const signer = await this.db.inTenant({ tenant }, newestSigner);
    return [...ring.lost.filter(({ key }) => key === signer), ...keysOf(ring)];
  }

  @Answers(signCheckpoint)
  async sign(fields: Omit<Checkpoint, 'key' | 'signature'>): Promise<Checkpoint> {
    const { current, privateKey } = (await this.stored(fields.tenant)).ring;
    const unsigned = { ...fields, key: current.key };
    return { ...unsigned, signature: signed(checkpointStatement(unsigned), privateKey) };
  }

  private async stored(tenant: string): Promise<{ sealed: string; ring: KeyRing }> {
    const sealed = await this.db.sharedRead(tenant, 'checkpoint key', readSealed);
    if (sealed === undefined) return this.replace({ tenant }).then(() => this.stored(tenant));
    const text = await this.vault.open(placeOfSigningKey(tenant), sealed).catch(() => {
      throw new RunledgerError('tampered', "The tenant's stored signing key has been changed");
    });
    const ring = JSON.parse(text) as KeyRing | LostSigningKeys;
    if ('current' in ring) return { sealed, ring };
    return this.replace({ tenant }, { sealed, ring }).then(() => this.stored(tenant));
  }

  /** Gives nothing if someone else was first. */
  private async replace(
    scope: Scope,
    before?: { sealed: string; ring: KeyRing | LostSigningKeys },
  ): Promise<KeyRing | undefined> {
    const ring = nextRing(scope.tenant, new Date(this.clock.now()).toISOString(), before?.ring);
    const sealed = await this.vault.seal(placeOfSigningKey(scope.tenant), JSON.stringify(ring));
    return this.db.inTenant(scope, async (tx) => {
      const stream = await this.ledger.open(tx, SIGNING_KEYS_STREAM);
      if ((await readSealed(tx)) !== before?.sealed) return undefined;
      if (stream.head.seq > ring.retired.length + (ring.lost?.length ?? 0))
        throw new RunledgerError(
          'tampered',
          "The tenant's stored signing key is gone, or an older one is in its place",
        );
      await tx.query(
        'INSERT INTO identity.checkpoint_keys VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET sealed = $2',
        [tx.tenant, sealed],
      );
      await stream.append(SigningKeyCreated, ring.current, { key: ring.current.key });
      return ring;
    });
  }
}
