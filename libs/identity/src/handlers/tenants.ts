import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  notFound,
  RunledgerError,
  toPage,
  type ByCode,
  type InputOf,
  type Operator,
  type OutputOf,
  type Page,
  type PageRequest,
} from '#kernel';
import { Answers, Database, Handles, Ledger, suspendedTenants } from '#platform';
import {
  createTenant,
  getTenant,
  listTenants,
  TENANT_STREAM,
  tenantCodes,
  TenantCreated,
  tenantNamed,
  type Tenant,
} from '../contract/index.js';
import { Directory } from '../infra/directory.js';

interface TenantRow {
  tenant: string;
  code: string;
  name: string;
  created_at: Date;
}

function view(
  { tenant, code, name, created_at }: TenantRow,
  suspended: string[] = [],
  deleting: string[] = [],
): Tenant {
  return {
    id: tenant,
    code,
    name: JSON.parse(name) as string,
    suspended: suspended.includes(tenant),
    deleting: deleting.includes(tenant),
    createdAt: created_at.toISOString(),
  };
}

export async function deletionsUnderWay(db: Database): Promise<string[]> {
  return (await db.call<{ id: string }>('identity.deletions_under_way')).map(({ id }) => id);
}

export async function tenantWithCode(db: Database, code: string): Promise<Tenant> {
  // Before the row, which goes together with these two.
  const [suspended, deleting] = [await suspendedTenants(db), await deletionsUnderWay(db)];
  const [row] = await db.call<TenantRow>('identity.list_tenants', [code, 1]);
  if (row?.code !== code) throw notFound('tenant', code);
  return view(row, suspended, deleting);
}

@Injectable()
export class TenantHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly directory: Directory,
  ) {}

  @Handles(createTenant)
  create(_operator: Operator, { code, name }: InputOf<typeof createTenant>): Promise<OutputOf<typeof createTenant>> {
    return this.db.inTenant({ tenant: randomUUID(), actor: 'operator' }, async (tx) => {
      const { updatedAt } = await (await this.ledger.open(tx, TENANT_STREAM)).append(TenantCreated, { code, name });
      const [row] = await tx.query<TenantRow>(
        'INSERT INTO identity.tenants VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING *',
        [tx.tenant, code, JSON.stringify(name), updatedAt],
      );
      if (!row) throw new RunledgerError('conflict', `There is a tenant "${code}" already`);
      const users = await this.directory.open(tx);
      const admin = {
        id: randomUUID(),
        code: 'admin',
        name: 'Administrator',
        roles: ['admin'],
        email: null,
        identity: null,
      };
      await this.directory.define(tx, users, admin);
      const { key } = await this.directory.issueKey(tx, users, admin.id, null);
      return { ...view(row), adminKey: key };
    });
  }

  @Handles(getTenant)
  get(_operator: Operator, { code }: ByCode): Promise<Tenant> {
    return tenantWithCode(this.db, code);
  }

  @Answers(tenantCodes)
  async codes(ids: string[]): Promise<Map<string, string>> {
    const rows = await this.db.call<TenantRow>('identity.tenants_by_id', [ids]);
    return new Map(rows.map(({ tenant, code }) => [tenant, code]));
  }

  @Answers(tenantNamed)
  async named(code: string): Promise<Tenant> {
    const tenant = await tenantWithCode(this.db, code);
    if (tenant.deleting) throw new RunledgerError('conflict', `The tenant "${code}" is being deleted`);
    return tenant;
  }

  @Handles(listTenants)
  async list(_operator: Operator, { limit, after }: PageRequest): Promise<Page<Tenant>> {
    const [suspended, deleting] = [await suspendedTenants(this.db), await deletionsUnderWay(this.db)];
    const fromCursor = await this.db.call<TenantRow>('identity.list_tenants', [after ?? '', limit + 2]);
    const rows = fromCursor.filter((row) => row.code !== after);
    return toPage(
      rows,
      limit,
      (row) => row.code,
      (row) => view(row, suspended, deleting),
    );
  }
}
