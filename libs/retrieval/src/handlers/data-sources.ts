import { Injectable } from '@nestjs/common';
import {
  RunledgerError,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
} from '#kernel';
import { CodedThings, Database, Handles, Ledger, pageByCode } from '#platform';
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

const sources = new CodedThings('data source', DataSources);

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
      const row = await sources.put(this.ledger, tx, source, {
        ifMatch: input.ifMatch,
        event: DataSourceDefined,
        data: source,
      });
      return view(row, readers);
    });
  }

  @Handles(deleteDataSource)
  delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      // Deleting waits for the writers that hold the row, so the test after it sees their documents too.
      const deleted = await sources.delete(this.ledger, tx, input, DataSourceDeleted);
      if (!(await tx.table(Documents).existsBy({ tenant: tx.tenant, dataSource: input.code }))) return deleted;
      throw new RunledgerError(
        'conflict',
        `The data source "${input.code}" still has documents; delete or move them first`,
      );
    });
  }

  @Handles(getDataSource)
  async get(caller: Caller, { code }: ByCode): Promise<DataSourceView> {
    const row = await this.db.inTenant(caller, (tx) => sources.require(tx, code));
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
