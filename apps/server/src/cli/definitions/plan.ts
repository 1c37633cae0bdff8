import { builtIn } from '#contract/agents';
import { LIMITS, type Finding } from '#kernel';
import type { FileFinding } from '../terminal.js';
import { digestOf, fileNameOf } from './file-form.js';
import type { Filed, Folder } from './folder.js';
import { keyOf } from './kinds.js';
import { unmet, type FiledNeed } from './needs.js';
import type { Stored, Tenant } from './tenant.js';

export type Change = { file: string } & (
  | { action: 'create'; before?: undefined; after: Filed }
  | { action: 'update'; before: Stored; after: Filed }
  | { action: 'remove'; before: Stored; after?: undefined }
);

export interface Plan {
  /** In the order in which they can be made. */
  changes: Change[];
  unchanged: number;
  /** What the tenant has beside the files, and keeps. */
  others: Stored[];
  errors: FileFinding[];
  warnings: FileFinding[];
}

function refusals({ kind, code, content }: Filed): Finding[] {
  if ((kind === 'agents' || kind === 'workflows') && builtIn(code))
    return [{ code: 'built-in', message: `"${code}" is built in and cannot be changed; give the file another code` }];
  if (Buffer.byteLength(JSON.stringify(content)) > LIMITS.bodyBytes)
    return [{ code: 'too-large', message: `The definition is larger than ${LIMITS.bodyBytes} bytes` }];
  return [];
}

/** Works out what would make the tenant like the folder. It only reads. */
export async function planFor(tenant: Tenant, { definitions, ...found }: Folder, prune: boolean): Promise<Plan> {
  const [stored, hub] = [await tenant.definitions(), await tenant.hub()];
  const [errors, warnings] = [[...found.errors], [...found.warnings]];
  const changes: Change[] = [];
  const needs: FiledNeed[] = [];
  for (const [key, after] of definitions) {
    const { file } = after;
    const inFile = (finding: Finding): FileFinding => ({ ...finding, file });
    const inspection = after.inspect(hub);
    needs.push(...inspection.needs.map((need) => ({ ...need, of: after })));
    const before = stored.get(key);
    if (before && digestOf(before) === digestOf(after)) continue;
    errors.push(...[...refusals(after), ...inspection.errors].map(inFile));
    warnings.push(...inspection.warnings.map(inFile));
    changes.push(before ? { action: 'update', file, before, after } : { action: 'create', file, after });
  }
  const unchanged = definitions.size - changes.length;

  // An agent cannot be without its workflow, so its file speaks for both.
  const isFiled = ({ kind, code }: Stored): boolean =>
    definitions.has(keyOf({ kind, code })) ||
    (kind === 'workflows' && definitions.has(keyOf({ kind: 'agents', code })));
  const unfiled = [...stored.values()].filter((one) => !isFiled(one));
  const others = prune ? [] : unfiled;
  for (const before of prune ? unfiled.toReversed() : [])
    changes.push({ action: 'remove', file: `${before.kind}/${fileNameOf(before.code)}`, before });

  const lacking = await unmet(tenant, needs, new Set([...definitions.keys(), ...others.map(keyOf)]));
  return {
    changes,
    unchanged,
    others,
    errors: [...errors, ...lacking.errors],
    warnings: [...warnings, ...lacking.warnings],
  };
}
