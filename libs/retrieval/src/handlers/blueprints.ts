import { Injectable } from '@nestjs/common';
import {
  notFound,
  requireMatch,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
} from '#kernel';
import { Database, Handles, Ledger, pageByCode, type Transaction } from '#platform';
import {
  BlueprintDefined,
  BlueprintDeleted,
  deleteBlueprint,
  getBlueprint,
  listBlueprints,
  putBlueprint,
  type BlueprintView,
} from '../contract/index.js';
import { Blueprints, type BlueprintRow } from '../infra/entities.js';

function view({ code, title, types, filters, boosts, version, updatedAt }: BlueprintRow): BlueprintView {
  return { code, title, types, filters, boosts, version, updatedAt: updatedAt.toISOString() };
}

const find = (tx: Transaction, code: string): Promise<BlueprintRow | null> =>
  tx.table(Blueprints).findOneBy({ tenant: tx.tenant, code });

@Injectable()
export class BlueprintHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
  ) {}

  @Handles(putBlueprint)
  put(caller: Caller, input: InputOf<typeof putBlueprint>): Promise<BlueprintView> {
    const { code, title, types, filters, boosts } = input;
    const blueprint = { code, title, types, filters, boosts };
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, `blueprint/${code}`);
      requireMatch(input.ifMatch, (await find(tx, code))?.version);
      const row = { ...blueprint, ...(await stream.append(BlueprintDefined, blueprint)), tenant: tx.tenant };
      await tx.table(Blueprints).upsert(row, ['tenant', 'code']);
      return view(row);
    });
  }

  @Handles(deleteBlueprint)
  delete(caller: Caller, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, `blueprint/${code}`);
      const row = await find(tx, code);
      if (!row) throw notFound('blueprint', code);
      requireMatch(ifMatch, row.version);
      await stream.append(BlueprintDeleted, { code });
      await tx.table(Blueprints).delete({ tenant: tx.tenant, code });
      return { deleted: true };
    });
  }

  @Handles(getBlueprint)
  async get(caller: Caller, { code }: ByCode): Promise<BlueprintView> {
    const row = await this.db.inTenant(caller, (tx) => find(tx, code));
    if (!row) throw notFound('blueprint', code);
    return view(row);
  }

  @Handles(listBlueprints)
  list(caller: Caller, page: PageRequest): Promise<Page<BlueprintView>> {
    return this.db.inTenant(caller, (tx) => pageByCode(tx, Blueprints, page, view));
  }
}
