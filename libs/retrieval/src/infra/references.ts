import { invalid, type ByCode, type Finding } from '#kernel';
import type { Transaction } from '#platform';
import { Blueprints, type BlueprintRow } from './entities.js';

const unknownDataSource = (code: string, field: string): Finding => ({
  code: 'unknown-data-source',
  message: `There is no data source "${code}"`,
  field,
});

export async function requireBlueprint(tx: Transaction, code: string): Promise<BlueprintRow> {
  const row = await tx.table(Blueprints).findOneBy({ tenant: tx.tenant, code });
  if (row) return row;
  throw invalid([{ code: 'unknown-blueprint', message: `There is no blueprint "${code}"`, field: 'blueprint' }]);
}

export async function requireDataSources(tx: Transaction, codes: readonly string[]): Promise<void> {
  if (codes.length === 0) return;
  const rows = await tx.query<ByCode>('SELECT code FROM retrieval.data_sources WHERE tenant = $1 AND code = ANY ($2)', [
    tx.tenant,
    codes,
  ]);
  const unknown = codes.filter((code) => !rows.some((row) => row.code === code));
  if (unknown.length > 0) throw invalid(unknown.map((code) => unknownDataSource(code, 'dataSources')));
}

/** Keeps a data source from being deleted until this transaction ends. */
export async function holdDataSource(tx: Transaction, code: string): Promise<void> {
  const rows = await tx.query('SELECT 1 FROM retrieval.data_sources WHERE tenant = $1 AND code = $2 FOR KEY SHARE', [
    tx.tenant,
    code,
  ]);
  if (rows.length === 0) throw invalid([unknownDataSource(code, 'dataSource')]);
}
