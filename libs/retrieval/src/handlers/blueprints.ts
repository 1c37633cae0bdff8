import { Injectable } from '@nestjs/common';
import type { ByCode, ByCodeIfMatch, Caller, Deleted, InputOf, Page, PageRequest } from '#kernel';
import { CodedThings, Database, Handles, Ledger, pageByCode } from '#platform';
import {
  BlueprintDefined,
  BlueprintDeleted,
  deleteBlueprint,
  getBlueprint,
  listBlueprints,
  putBlueprint,
  type BlueprintView,
  type StoredBlueprint,
} from '../contract/index.js';
import { blueprintOf } from '../domain/blueprint-input.js';
import { Blueprints, type BlueprintRow } from '../infra/entities.js';

function view({ code, title, types, filters, boosts, version, updatedAt }: BlueprintRow): BlueprintView {
  return { code, title, types, filters, boosts, version, updatedAt: updatedAt.toISOString() };
}

const blueprints = new CodedThings('blueprint', Blueprints);

@Injectable()
export class BlueprintHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
  ) {}

  @Handles(putBlueprint)
  put(caller: Caller, input: InputOf<typeof putBlueprint>): Promise<StoredBlueprint> {
    const { blueprint, warnings } = blueprintOf(input);
    return this.db.inTenant(caller, async (tx) => {
      const row = await blueprints.put(this.ledger, tx, blueprint, {
        ifMatch: input.ifMatch,
        event: BlueprintDefined,
        data: blueprint,
      });
      return { ...view(row), warnings };
    });
  }

  @Handles(deleteBlueprint)
  delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, (tx) => blueprints.delete(this.ledger, tx, input, BlueprintDeleted));
  }

  @Handles(getBlueprint)
  async get(caller: Caller, { code }: ByCode): Promise<BlueprintView> {
    const row = await this.db.inTenant(caller, (tx) => blueprints.require(tx, code));
    return view(row);
  }

  @Handles(listBlueprints)
  list(caller: Caller, page: PageRequest): Promise<Page<BlueprintView>> {
    return this.db.inTenant(caller, (tx) => pageByCode(tx, Blueprints, page, view));
  }
}
