import { CommandError, type ApiClient } from '../api-client.js';
import { findingLine, print, printAside, printJson } from '../terminal.js';
import { differenceOf } from './file-form.js';
import { readFolder } from './folder.js';
import { KINDS, NOUNS } from './kinds.js';
import { planFor, type Change, type Plan } from './plan.js';
import { Tenant } from './tenant.js';

export interface ApplyOptions {
  dryRun?: boolean;
  check?: boolean;
  prune?: boolean;
  json?: boolean;
}

const DONE = { create: 'created', update: 'updated', remove: 'removed' } as const;

function summaryOf({ action, file, before, after }: Change): { action: Change['action'] } & Record<string, string> {
  const { kind, code } = after ?? before;
  return { action, kind: NOUNS[kind], code, file, diff: differenceOf(file, before, after) };
}

function titleOf({ before, after }: Change): string {
  const { kind, code } = after ?? before;
  return `${NOUNS[kind]} "${code}"`;
}

async function carryOut(tenant: Tenant, changes: Change[], tell: (line: string) => void): Promise<void> {
  for (const [made, change] of changes.entries()) {
    try {
      await (change.after ? tenant.put(change.after, change.before?.version) : tenant.remove(change.before));
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      const cause =
        error.problem?.code === 'version-mismatch' ? 'Somebody has changed it in the meantime' : error.message;
      const standing = `${made} of ${changes.length} changes were made; apply again for the rest`;
      throw new CommandError(`Could not ${change.action} the ${titleOf(change)}: ${cause}\n${standing}`, error.problem);
    }
    tell(`${DONE[change.action]} ${titleOf(change)}`);
  }
}

function show({ changes, others, errors, warnings }: Plan): void {
  for (const { file, before, after } of changes) print(differenceOf(file, before, after));
  for (const { kind, code } of others)
    printAside(`The ${NOUNS[kind]} "${code}" has no file, and stays without --prune`);
  for (const warning of warnings) printAside(findingLine(warning, 'warning'));
  for (const error of errors) printAside(findingLine(error, 'error'));
}

export async function apply(api: ApiClient, root: string, options: ApplyOptions): Promise<number> {
  const { json, check = false, prune = false } = options;
  const folder = readFolder(root);
  // With --prune, a mistyped path would empty the tenant.
  if (folder.definitions.size + folder.errors.length === 0)
    throw new CommandError(`${root} has no .json or .xml files in any of the folders ${KINDS.join(', ')}`);
  const tenant = new Tenant(api);
  const plan = await planFor(tenant, folder, prune);
  const { errors, warnings, unchanged } = plan;
  // A file that cannot be read would show as a removal.
  const [changes, others] = errors.length > 0 ? [[], []] : [plan.changes, plan.others];
  const applied = errors.length === 0 && !options.dryRun && !check;
  const tell = json ? () => undefined : print;

  if (!json) show({ ...plan, changes, others });
  if (applied) await carryOut(tenant, changes, tell);
  const count = `${changes.length} ${applied ? 'changed' : 'to change'}, ${unchanged} unchanged`;
  tell(errors.length > 0 ? 'Nothing was changed, because of the errors' : count);
  if (json) {
    const kept = others.map(({ kind, code }) => ({ kind: NOUNS[kind], code }));
    printJson({ applied, changes: changes.map(summaryOf), unchanged, others: kept, errors, warnings });
  }
  return errors.length > 0 || (check && changes.length > 0) ? 1 : 0;
}
