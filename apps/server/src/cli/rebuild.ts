import type { INestApplicationContext } from '@nestjs/common';
import { nextTenant, type KnownTenant } from '#contract/identity';
import { notFound, RunledgerError } from '#kernel';
import { Catalog, Database, DataDirectory, Ledger, Questions, Rebuild, type RebuildFinding } from '#platform';
import { parseEnvironment, readVariables } from '#platform/settings';
import { withIdleContexts } from '../start-server.js';
import { CommandError } from './api-client.js';
import { printAside, show } from './terminal.js';

const PROGRESS_MS = 2000;
/** Of the findings in the JSON. Standard error gets them all. */
const FINDINGS_KEPT = 1000;

interface Report {
  tenants: number;
  /** How many were gone through, by read model. */
  streams: Record<string, number>;
  tampered: number;
  lost: number;
  findings: (RebuildFinding & { tenant: string })[];
}

function record(report: Report, tenant: string, finding: RebuildFinding): void {
  const { kind, stream, message } = finding;
  // A stream may feed several read models.
  if (report.findings.some((old) => old.tenant === tenant && old.stream === stream && old.message === message)) return;
  printAside(`${tenant}: ${kind}: ${stream}: ${message}`);
  if (kind !== 'note') report[kind]++;
  if (report.findings.length < FINDINGS_KEPT) report.findings.push({ tenant, ...finding });
}

async function rebuildTenant(app: INestApplicationContext, { id, code }: KnownTenant, report: Report): Promise<void> {
  const name = code ?? id;
  for (const rebuilder of app.get(Catalog).rebuilders()) {
    const { readModel } = rebuilder;
    let done = 0;
    const progress = setInterval(() => printAside(`${name}: ${readModel}: ${done} so far`), PROGRESS_MS);
    const work = new Rebuild(app.get(Database), app.get(Ledger), id, {
      advanced: (streams) => (done += streams),
      found: (finding) => record(report, name, finding),
    });
    await rebuilder.run(work).finally(() => clearInterval(progress));
    printAside(`${name}: ${readModel}: ${done} done`);
    report.streams[readModel] = (report.streams[readModel] ?? 0) + done;
  }
  report.tenants++;
}

async function rebuildTenants(app: INestApplicationContext, only: string | undefined): Promise<Report> {
  const report: Report = { tenants: 0, streams: {}, tampered: 0, lost: 0, findings: [] };
  const following = (after: string | null) => app.get(Questions).ask(nextTenant, { after });
  for (let tenant = await following(null); tenant; tenant = await following(tenant.id)) {
    if (only === undefined || tenant.code === only) await rebuildTenant(app, tenant, report);
  }
  if (only !== undefined && report.tenants === 0) throw notFound('tenant', only);
  return report;
}

export async function rebuild({ json, tenant }: { json?: boolean; tenant?: string }): Promise<number> {
  const env = parseEnvironment(readVariables());
  if (!env.DATABASE_URL) DataDirectory.requireDatabase(env.RUNLEDGER_DATA_DIR);
  const report = await withIdleContexts(env, (app) => rebuildTenants(app, tenant)).catch((error: unknown) => {
    throw error instanceof RunledgerError ? new CommandError(error.message, error.toProblem()) : error;
  });
  const { tenants, tampered, lost } = report;
  show(
    { json },
    report,
    `Tenants rebuilt: ${tenants}. Tampered streams left as they are: ${tampered}. Not restorable: ${lost}.`,
  );
  return tampered + lost > 0 ? 1 : 0;
}
