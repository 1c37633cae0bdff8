import { Injectable } from '@nestjs/common';
import {
  notFound,
  requireMatch,
  RunledgerError,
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
  DataSourceDefined,
  DataSourceDeleted,
  deleteDataSource,
  getDataSource,
  listDataSources,
  putDataSource,
  type DataSourceView,
  type Readers,
} from '../contract/index.js';
import { DataSources, Documents, type DataSourceRow } from '../infra/entities.js';
import { ReaderNames } from '../infra/reader-names.js';

const NOT_CRAWLED = 'The url is stored, and not crawled yet: add pages with PUT /v1/documents/{code}';
const OWN_READERS = 'These readers are for crawled pages only: a document that you put here keeps its own';

function view({ code, title, url, version, updatedAt }: DataSourceRow, readers: Readers | null): DataSourceView {
  const warnings = [url && NOT_CRAWLED, readers && OWN_READERS].flatMap((message) => (message ? [{ message }] : []));
  return { code, title, url, readers, warnings, version, updatedAt: updatedAt.toISOString() };
}

const find = (tx: Transaction, code: string): Promise<DataSourceRow | null> =>
  tx.table(DataSources).findOneBy({ tenant: tx.tenant, code });

@Injectable()
export class DataSourceHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly names: ReaderNames,
  ) {}

  @Handles(putDataSource)
  async put(caller: Caller, input: InputOf<typeof putDataSource>): Promise<DataSourceView> {
    const { code, title, url = null, readers = null } = input;
    const source = { code, title, url, readers: readers && (await this.names.withIds(caller.tenant, readers)) };
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, `data-source/${code}`);
      requireMatch(input.ifMatch, (await find(tx, code))?.version);
      const row = { ...source, ...(await stream.append(DataSourceDefined, source)), tenant: tx.tenant };
      await tx.table(DataSources).upsert(row, ['tenant', 'code']);
      return view(row, readers);
    });
  }

  @Handles(deleteDataSource)
  delete(caller: Caller, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, `data-source/${code}`);
      const row = await find(tx, code);
      if (!row) throw notFound('data source', code);
      requireMatch(ifMatch, row.version);
      // Deleting waits for the writers that hold the row, so the test after it sees their documents too.
      await tx.query('DELETE FROM retrieval.data_sources WHERE tenant = $1 AND code = $2', [tx.tenant, code]);
      if (await tx.table(Documents).existsBy({ tenant: tx.tenant, dataSource: code }))
        throw new RunledgerError(
          'conflict',
          `The data source "${code}" still has documents; delete or move them first`,
        );
      await stream.append(DataSourceDeleted, { code });
      return { deleted: true };
    });
  }

  @Handles(getDataSource)
  async get(caller: Caller, { code }: ByCode): Promise<DataSourceView> {
    const row = await this.db.inTenant(caller, (tx) => find(tx, code));
    if (!row) throw notFound('data source', code);
    const show = await this.names.withCodes(caller.tenant, [row]);
    return view(row, row.readers && show(row.readers));
  }

  @Handles(listDataSources)
  async list(caller: Caller, page: PageRequest): Promise<Page<DataSourceView>> {
    const { items, next } = await this.db.inTenant(caller, (tx) => pageByCode(tx, DataSources, page, (row) => row));
    const show = await this.names.withCodes(caller.tenant, items);
    return { items: items.map((row) => view(row, row.readers && show(row.readers))), next };
  }
}
