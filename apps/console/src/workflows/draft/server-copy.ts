import { getWorkflow, type Workflow } from '#contract/workflows';
import { call } from '../../api/client';
import { hasCode } from '../../api/problem';
import type { Fields } from '../model/flow';
import { placed } from '../model/placing';
import type { Release, Stored } from './editor';

export interface ServerCopy {
  stored: Stored;
  published: Release;
  builtIn: boolean;
}

const EMPTY = { nodes: [], transitions: [] };

export const orNone = (error: unknown): undefined => {
  if (!hasCode(error, 'not-found')) throw error;
  return undefined;
};

const read = (code: string, version?: string): Promise<Workflow | undefined> =>
  call(getWorkflow, { code, version }).catch(orNone);

/** Empty for version 0, and for a version of a workflow that has since been deleted. */
export async function readVersion(code: string, version: number): Promise<Fields> {
  return placed((version > 0 ? await read(code, String(version)) : undefined)?.definition ?? EMPTY);
}

/** Undefined when there is neither a version nor a draft. */
export async function readServerCopy(code: string): Promise<ServerCopy | undefined> {
  // The draft first: if it is published between the two, both then hold it.
  const draft = await read(code, 'draft');
  const inForce = await read(code);
  if (!draft && !inForce) return undefined;
  const published = { version: inForce?.version ?? 0, definition: placed(inForce?.definition ?? EMPTY) };
  const stored = draft
    ? { definition: placed(draft.definition), revision: draft.revision, basedOn: draft.basedOn ?? 0 }
    : { definition: published.definition, revision: 0, basedOn: published.version };
  return { stored, published, builtIn: inForce?.builtIn ?? false };
}
