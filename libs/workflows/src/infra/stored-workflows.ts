import { builtIn } from '#contract/agents';
import { notFound, RunledgerError, type JsonObject } from '#kernel';
import type { Transaction } from '#platform';
import type { ByVersion, Plan, Workflow } from '../contract/index.js';
import { builtInWorkflow, chosenBuiltIn } from '../domain/built-in.js';
import { Drafts, Versions, Workflows, type WorkflowRow } from './entities.js';

export const noDraft = (code: string): RunledgerError =>
  new RunledgerError('not-found', `The workflow "${code}" has no draft`);

/** A workflow exists while it has a version in force or a draft. */
export async function requireWorkflow(tx: Transaction, code: string): Promise<WorkflowRow> {
  const row = await tx.table(Workflows).findOneBy({ tenant: tx.tenant, code });
  if (!row || (row.since === null && row.draftRevision === null)) throw notFound('workflow', code);
  return row;
}

/** The chosen version with its plan, or the draft, which has none. */
export async function readWorkflow(
  tx: Transaction,
  { code, version }: ByVersion,
): Promise<{ workflow: Workflow; plan?: Plan }> {
  if (builtIn(code)) {
    const shipped = chosenBuiltIn({ code, version });
    return { workflow: builtInWorkflow(shipped), plan: shipped.plan };
  }
  const head = await requireWorkflow(tx, code);
  const key = { tenant: tx.tenant, code };
  const view = (number: number | null, revision: number, at: Date, definition: object): Workflow => ({
    code,
    version: number,
    revision,
    basedOn: null,
    hasDraft: head.draftRevision !== null,
    builtIn: false,
    updatedAt: at.toISOString(),
    definition: definition as JsonObject,
  });

  if (version === 'draft') {
    const draft = await tx.table(Drafts).findOneBy(key);
    if (!draft) throw noDraft(code);
    return { workflow: { ...view(null, draft.version, draft.updatedAt, draft.definition), basedOn: draft.basedOn } };
  }
  if (head.since === null) {
    throw new RunledgerError('not-found', `The workflow "${code}" is not published; ask for the version "draft"`);
  }
  const number = version === undefined ? head.version : Number(version);
  const row = await tx.table(Versions).findOneBy({ ...key, version: number });
  if (!row) throw new RunledgerError('not-found', `The workflow "${code}" has no version ${number}`);
  return { workflow: view(number, number, row.publishedAt, row.definition), plan: row.plan as Plan };
}

/** The version in force of each code that has one. */
export async function readInForce(tx: Transaction, codes: string[]): Promise<Workflow[]> {
  const rows = await tx.query<{ code: string; version: number; hasDraft: boolean; at: Date; definition: string }>(
    `SELECT w.code, w.version, w.draft_revision IS NOT NULL AS "hasDraft", v.published_at AS at, v.definition
     FROM workflows.workflows w JOIN workflows.versions v USING (tenant, code, version)
     WHERE w.tenant = $1 AND w.code = ANY ($2)`,
    [tx.tenant, codes.filter((code) => !builtIn(code))],
  );
  const own = rows.map(({ at, definition, ...row }) => ({
    ...row,
    builtIn: false,
    revision: row.version,
    basedOn: null,
    updatedAt: at.toISOString(),
    definition: JSON.parse(definition) as JsonObject,
  }));
  return [...own, ...codes.flatMap((code) => builtIn(code) ?? []).map(builtInWorkflow)];
}
