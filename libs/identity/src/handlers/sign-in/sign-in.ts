import { Injectable } from '@nestjs/common';
import { distinct, invalidField, messageOf, RunledgerError, type Caller, type Deleted, type InputOf } from '#kernel';
import { CodedThings, Database, Handles, Ledger, Rebuilds, type Rebuild, type Transaction } from '#platform';
import { deleteSignIn, getSignIn, putSignIn, SignInDefined, SignInDeleted, type SignIn } from '../../contract/index.js';
import { Directory } from '../../infra/directory.js';
import { SignIns, type SignInRow } from '../../infra/entities.js';
import { OidcClient, placeOfSecret } from '../../infra/oidc-client.js';
import { rebuiltSealedRows } from '../../infra/sealed-rows.js';
import { dropSessions } from '../../infra/session-rows.js';
import { Vault } from '../../infra/vault.js';

const signIns = new CodedThings('sign-in', SignIns);
const STREAM = 'sign-in/';
const CODE = 'oidc';

export const findProvider = (tx: Transaction): Promise<SignInRow | null> => signIns.find(tx, CODE);

export const providerOf = (db: Database, tenant: string): Promise<SignInRow | null> =>
  db.sharedRead(tenant, 'sign-in', findProvider);

export const noProvider = (): RunledgerError => new RunledgerError('not-found', 'The tenant has no sign-in provider');

@Injectable()
export class SignInHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly directory: Directory,
    private readonly vault: Vault,
    private readonly oidc: OidcClient,
  ) {}

  @Handles(putSignIn)
  async put(caller: Caller, { ifMatch, clientSecret, ...given }: InputOf<typeof putSignIn>): Promise<SignIn> {
    // The provider's own spelling, since that is what its tokens will say.
    const { issuer } = await this.oidc.discover(given).catch((error: unknown) => {
      throw invalidField('issuer', messageOf(error));
    });
    if (URL.parse(issuer)?.href !== new URL(given.issuer).href || !/^[\x21-\x7e]{1,300}$/.test(issuer))
      throw invalidField('issuer', 'its discovery document names another issuer');
    const asked = { ...given, issuer, scopes: distinct(['openid', ...given.scopes]), hasSecret: Boolean(clientSecret) };
    const sealed = clientSecret ? await this.vault.seal(placeOfSecret(caller.tenant, asked), clientSecret) : '';

    return this.db.inTenant(caller, async (tx) => {
      // Sessions are opened under this lock, so none from the old provider slips in.
      await this.directory.open(tx);
      const before = await findProvider(tx);
      const isSame = before?.fields.issuer === issuer && before.fields.clientId === given.clientId;
      const kept = isSame && clientSecret === undefined ? before : undefined;
      const fields = { ...asked, hasSecret: kept?.fields.hasSecret ?? asked.hasSecret };
      const change = { ifMatch, event: SignInDefined, data: fields, facts: { issuer, clientId: given.clientId } };
      if (!isSame) await dropSessions(tx, { key: null });
      return this.view(
        await signIns.put(this.ledger, tx, { code: CODE, fields, sealed: kept?.sealed ?? sealed }, change),
      );
    });
  }

  @Handles(getSignIn)
  async get({ tenant }: Caller): Promise<SignIn> {
    const row = await providerOf(this.db, tenant);
    if (!row) throw noProvider();
    return this.view(row);
  }

  @Handles(deleteSignIn)
  delete(caller: Caller, { ifMatch }: InputOf<typeof deleteSignIn>): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      await this.directory.open(tx);
      if (!(await findProvider(tx))) throw noProvider();
      await dropSessions(tx, { key: null });
      return signIns.delete(this.ledger, tx, { code: CODE, ifMatch }, SignInDeleted);
    });
  }

  @Rebuilds({ readModel: 'sign-in', after: ['tenant'] })
  async rebuild(rebuild: Rebuild): Promise<void> {
    const rows = rebuiltSealedRows(rebuild, {
      prefix: STREAM,
      entity: SignIns,
      defined: SignInDefined,
      fieldsOf: (fields) => ({ fields }),
    });
    for await (const row of rows) {
      if ((await this.oidc.secretOf(row)) === undefined)
        rebuild.report('lost', STREAM + row.code, "The client's secret is missing or does not open; put it again");
    }
  }

  private view({ tenant, fields, sealed, version, updatedAt }: SignInRow): SignIn {
    const addresses = { redirectUri: this.oidc.redirectUri(tenant), audience: this.oidc.audience(tenant) };
    return { ...fields, hasSecret: sealed !== '', ...addresses, version, updatedAt: updatedAt.toISOString() };
  }
}
