import { randomUUID, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { RunledgerError, whoHolds, type Caller, type Presented, type Principal, type User } from '#kernel';
import { Answers, Batcher, Database, Settings } from '#platform';
import { callToken, type CallTokenRequest } from '../contract/index.js';
import { CallSigner } from '../infra/call-signer.js';
import { digestOfKey, Directory, KEY_PREFIX } from '../infra/directory.js';
import { IssuerTokens } from '../infra/issuer-tokens.js';

type Holder = User & { tenant: string; digest: string };

function callerOf(tenant: string, { id, code, roles }: User, credential: Caller['credential']): Caller {
  return { kind: 'user', tenant, actor: id, user: { id, code, roles }, credential, request: randomUUID() };
}

/** Every request asks the database, so a revoked key or a role taken away holds at once, on every process. */
@Injectable()
export class Credentials {
  private readonly holders: Batcher<string, Holder | undefined>;
  private readonly operatorDigest: Buffer;

  constructor(
    db: Database,
    settings: Settings,
    private readonly directory: Directory,
    private readonly signer: CallSigner,
    private readonly issuerTokens: IssuerTokens,
  ) {
    this.operatorDigest = Buffer.from(digestOfKey(settings.keys.operator));
    this.holders = new Batcher(async (digests) => {
      const rows = await db.call<Holder>('identity.key_holders', [[...new Set(digests)]]);
      const byDigest = new Map(rows.map((row) => [row.digest, row]));
      return digests.map((digest) => byDigest.get(digest));
    });
  }

  @Answers(whoHolds)
  async identify({ headers: { authorization } }: Presented): Promise<Principal> {
    const credential = /^Bearer +(\S.*)$/i.exec(String(authorization).trim())?.[1];
    if (!credential)
      throw new RunledgerError('unauthenticated', 'Send a key in the header "Authorization: Bearer KEY"');
    const principal = await this.holderOf(credential);
    if (!principal) throw new RunledgerError('unauthenticated', 'The key or token is unknown, revoked or expired');
    return principal;
  }

  private async holderOf(credential: string): Promise<Principal | undefined> {
    const digest = digestOfKey(credential);
    if (timingSafeEqual(Buffer.from(digest), this.operatorDigest)) return { kind: 'operator', request: randomUUID() };
    if (credential.startsWith(KEY_PREFIX)) {
      const holder = await this.holders.add(digest);
      return holder && callerOf(holder.tenant, holder, 'key');
    }
    const subject = await this.signer.verify(credential);
    if (!subject) {
      const holder = await this.issuerTokens.holderOf(credential);
      return holder && callerOf(holder.tenant, holder.user, 'issuer-token');
    }
    const user = await this.directory.byId(subject.tenant, subject.id);
    return user && callerOf(subject.tenant, user, 'token');
  }

  @Answers(callToken)
  async tokenFor(request: CallTokenRequest): Promise<string | undefined> {
    const { tenant, user: id, formerCode: code } = request;
    const former = code === undefined ? undefined : { id, code, roles: [], identity: null };
    const user = (await this.directory.byId(tenant, id)) ?? former;
    return user && this.signer.sign(request, user);
  }
}
