import { builtInVersions, type BuiltInVersion } from '#contract/agents';
import { RunledgerError } from '#kernel';
import type { ByVersion, Workflow, WorkflowSummary, WorkflowVersion } from '../contract/index.js';

export function builtInSummary({ code, version, updatedAt }: BuiltInVersion): WorkflowSummary {
  return { code, version, hasDraft: false, builtIn: true, updatedAt };
}

export function builtInWorkflow(shipped: BuiltInVersion): Workflow {
  return { ...builtInSummary(shipped), revision: shipped.version, basedOn: null, definition: shipped.definition };
}

export function chosenBuiltIn({ code, version }: ByVersion): BuiltInVersion {
  const found = builtInVersions(code).findLast((each) => version === undefined || each.version === Number(version));
  if (found) return found;
  const missing = version === 'draft' ? 'draft' : `version ${version ?? ''}`;
  throw new RunledgerError('not-found', `The workflow "${code}" has no ${missing}`);
}

/** Newest first. */
export function builtInHistory(code: string, after: string | undefined): WorkflowVersion[] {
  return builtInVersions(code)
    .filter(({ version }) => after === undefined || version < Number(after))
    .map(({ version, updatedAt }) => ({
      version,
      publishedAt: updatedAt,
      actor: null,
      actorCode: null,
      restoredFrom: null,
    }))
    .reverse();
}
