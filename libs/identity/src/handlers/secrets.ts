import { Injectable } from '@nestjs/common';
import {
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
  type Stamped,
} from '#kernel';
import { Answers, CodedThings, Database, Handles, Ledger, pageByCode, Rebuilds, type Rebuild } from '#platform';
import {
  deleteSecret,
  getSecret,
  listSecrets,
  putSecret,
  revealSecret,
  SecretDeleted,
  SecretStored,
  type RevealedSecret,
  type Secret,
} from '../contract/index.js';
import { Secrets, type SecretRow } from '../infra/entities.js';
import { rebuiltSealedRows } from '../infra/sealed-rows.js';
import { Vault } from '../infra/vault.js';

function view({ code, origin, header, prefix, version, updatedAt }: SecretRow): Secret {
  return { code, origin, header, prefix, version, updatedAt: updatedAt.toISOString() };
}

export const secrets = new CodedThings('secret', Secrets);
const STREAM = 'secret/';

/** The origin is part of the place, so that pointing a secret elsewhere takes knowing its value. */
export const placeOf = (tenant: string, code: string, origin: string): string[] => ['secret', tenant, code, origin];

@Injectable()
export class SecretHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly vault: Vault,
  ) {}

  @Handles(putSecret)
  async put(caller: Caller, input: InputOf<typeof putSecret>): Promise<Secret> {
    const { code, origin, header, prefix = header.toLowerCase() === 'authorization' ? 'Bearer ' : '' } = input;
    const sealed = await this.vault.seal(placeOf(caller.tenant, code, origin), input.value);
    return this.db.inTenant(caller, async (tx) => {
      const binding = { code, origin, header, prefix };
      const row = await secrets.put(
        this.ledger,
        tx,
        { ...binding, sealed },
        { ifMatch: input.ifMatch, event: SecretStored, data: binding },
      );
      return view(row);
    });
  }

  @Handles(deleteSecret)
  delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, (tx) => secrets.delete(this.ledger, tx, input, SecretDeleted));
  }

  @Handles(getSecret)
  async get(caller: Caller, { code }: ByCode): Promise<Secret> {
    const row = await this.db.inTenant(caller, (tx) => secrets.require(tx, code));
    return view(row);
  }

  @Handles(listSecrets)
  list(caller: Caller, page: PageRequest): Promise<Page<Secret>> {
    return this.db.inTenant(caller, (tx) => pageByCode(tx, Secrets, page, view));
  }

  @Answers(revealSecret)
  async reveal({ tenant, stamp, code }: Stamped & { code: string }): Promise<RevealedSecret | undefined> {
    const row = await this.db.stampedRead({ tenant, stamp }, `secret ${code}`, (tx) => secrets.find(tx, code));
    // A rebuild leaves it empty when the value was lost.
    if (!row?.sealed) return undefined;
    const { origin, header, prefix } = row;
    return { code, origin, header, prefix, value: await this.vault.open(placeOf(tenant, code, origin), row.sealed) };
  }

  @Rebuilds({ readModel: 'secrets', after: ['users'] })
  async rebuild(rebuild: Rebuild): Promise<void> {
    const rows = rebuiltSealedRows(rebuild, {
      prefix: STREAM,
      entity: Secrets,
      defined: SecretStored,
      fieldsOf: (data) => data,
    });
    for await (const { tenant, code, origin, sealed } of rows) {
      await this.vault
        .open(placeOf(tenant, code, origin), sealed)
        .catch(() => rebuild.report('lost', STREAM + code, 'Its value is missing or does not open; put it again'));
    }
  }
}
