import { Injectable } from '@nestjs/common';
import { RunledgerError, type Caller, type InputOf, type Presented, type Principal, type Scope } from '#kernel';
import { Batcher, CodedThings, Database, Handles, Ledger, Rebuilds, Settings, type Rebuild } from '#platform';
import { excerpt, getOrigins, OriginsSet, putOrigins, type BrowserOrigins } from '../../contract/index.js';
import { foreignOrigin } from '../../infra/browser.js';
import { Origins } from '../../infra/entities.js';

const lists = new CodedThings('origins', Origins);
const CODE = 'browser';

@Injectable()
export class OriginHandlers {
  private readonly listed = new Batcher<string, boolean>(async (origins) => {
    const rows = await this.db.call<{ origin: string }>('identity.listed_origins', [[...new Set(origins)]]);
    const found = new Set(rows.map(({ origin }) => origin));
    return origins.map((origin) => found.has(origin));
  });

  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {}

  @Handles(putOrigins)
  async put(caller: Caller, { origins, ifMatch }: InputOf<typeof putOrigins>): Promise<BrowserOrigins> {
    const change = { ifMatch, event: OriginsSet, data: { origins }, facts: { origins } };
    const { version } = await this.db.inTenant(caller, (tx) =>
      lists.put(this.ledger, tx, { code: CODE, origins }, change),
    );
    return { origins, version };
  }

  @Handles(getOrigins)
  async get({ tenant }: Scope): Promise<BrowserOrigins> {
    const row = await this.db.sharedRead(tenant, 'origins', (tx) => lists.find(tx, CODE));
    return { origins: row?.origins ?? [], version: row?.version ?? 0 };
  }

  /** All that can be known before a credential is seen. */
  async anyTenantLists(headers: Presented['headers']): Promise<boolean> {
    const origin = foreignOrigin(headers, this.settings.publicUrl);
    return origin !== undefined && this.listed.add(origin);
  }

  async requireListed(principal: Principal, { headers }: Presented): Promise<void> {
    const origin = foreignOrigin(headers, this.settings.publicUrl);
    if (origin === undefined) return;
    if (principal.kind === 'operator')
      throw new RunledgerError('forbidden', 'The operator key is not taken from a page on another origin');
    if (!(await this.get(principal)).origins.includes(origin))
      throw new RunledgerError('forbidden', `The tenant does not list the origin ${excerpt(origin)} in /v1/origins`);
  }

  @Rebuilds({ readModel: 'origins', after: ['tenant'] })
  rebuild(rebuild: Rebuild): Promise<void> {
    return rebuild.codedRows('origins/', Origins, OriginsSet);
  }
}
