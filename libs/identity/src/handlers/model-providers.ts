import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import {
  RunledgerError,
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
  deleteModelProvider,
  getModelProvider,
  listModelProviders,
  ModelProviderDeleted,
  ModelProviderStored,
  putModelProvider,
  revealImageProvider,
  revealProvider,
  usualApi,
  type ModelProvider,
  type RevealedProvider,
} from '../contract/index.js';
import { ModelProviders, type ModelProviderRow } from '../infra/entities.js';
import { rebuiltSealedRows } from '../infra/sealed-rows.js';
import { Vault } from '../infra/vault.js';

const providers = new CodedThings('model provider', ModelProviders);
const STREAM = 'model-provider/';

function view({ tenant: _own, sealed: _secret, updatedAt, ...fields }: ModelProviderRow): ModelProvider {
  return { ...fields, updatedAt: updatedAt.toISOString() };
}

/** The address is part of the place, so that pointing a key elsewhere takes knowing it. */
const placeOf = (tenant: string, code: string, baseUrl: string): string[] => ['model provider', tenant, code, baseUrl];

@Injectable()
export class ModelProviderHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly vault: Vault,
  ) {}

  @Handles(putModelProvider)
  async put(caller: Caller, input: InputOf<typeof putModelProvider>): Promise<ModelProvider> {
    const { code, baseUrl, apiKey, api = usualApi(baseUrl), ifMatch } = input;
    const { contextWindow = null, maxTokens = null, imageModel = null } = input;
    if (contextWindow && maxTokens && maxTokens >= contextWindow)
      throw new RunledgerError('invalid', 'maxTokens: must be less than contextWindow, which also holds the request');
    const data = { code, baseUrl, api, contextWindow, maxTokens, imageModel, hasKey: Boolean(apiKey) };
    const sealed = apiKey ? await this.vault.seal(placeOf(caller.tenant, code, baseUrl), apiKey) : '';
    const change = { ifMatch, event: ModelProviderStored, data };
    return view(await this.db.inTenant(caller, (tx) => providers.put(this.ledger, tx, { ...data, sealed }, change)));
  }

  @Handles(getModelProvider)
  async get(caller: Caller, { code }: ByCode): Promise<ModelProvider> {
    return view(await this.db.inTenant(caller, (tx) => providers.require(tx, code)));
  }

  @Handles(listModelProviders)
  list(caller: Caller, page: PageRequest): Promise<Page<ModelProvider>> {
    return this.db.inTenant(caller, (tx) => pageByCode(tx, ModelProviders, page, view));
  }

  @Handles(deleteModelProvider)
  delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, (tx) => providers.delete(this.ledger, tx, input, ModelProviderDeleted));
  }

  @Answers(revealProvider)
  async reveal({ tenant, stamp, code }: Stamped & { code: string }): Promise<RevealedProvider | undefined> {
    const row = await this.db.stampedRead({ tenant, stamp }, `model provider ${code}`, (tx) =>
      providers.find(tx, code),
    );
    return row ? this.revealed(row) : undefined;
  }

  @Answers(revealImageProvider)
  async revealForImages({ tenant }: { tenant: string }): Promise<RevealedProvider | undefined> {
    const row = await this.db.inTenant({ tenant }, (tx) =>
      tx.table(ModelProviders).findOne({ where: { tenant, imageModel: Not(IsNull()) }, order: { code: 'ASC' } }),
    );
    return row ? this.revealed(row) : undefined;
  }

  @Rebuilds({ readModel: 'model-providers', after: ['tenant'] })
  async rebuild(rebuild: Rebuild): Promise<void> {
    const rows = rebuiltSealedRows(rebuild, {
      prefix: STREAM,
      entity: ModelProviders,
      defined: ModelProviderStored,
      fieldsOf: (data) => data,
    });
    for await (const row of rows) {
      if (row.hasKey && !(await this.revealed(row)).apiKey)
        rebuild.report('lost', STREAM + row.code, 'Its key is missing or does not open; put it again');
    }
  }

  private async revealed(row: ModelProviderRow): Promise<RevealedProvider> {
    const place = placeOf(row.tenant, row.code, row.baseUrl);
    const apiKey = row.hasKey ? await this.vault.open(place, row.sealed).catch(() => undefined) : undefined;
    return { ...view(row), apiKey };
  }
}
