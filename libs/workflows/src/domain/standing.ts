/** Where a workflow's code stands after its events so far. */
export interface Standing {
  /** The last version ever published under the code; 0 before the first. */
  version: number;
  /** Null while no version is in force. */
  since: number | null;
  roles: string[] | null;
  draftRevision: number | null;
}

export const UNUSED: Standing = { version: 0, since: null, roles: null, draftRevision: null };

export const versionInForce = ({ version, since }: Standing): number | null => (since === null ? null : version);

export function afterPublishing({ since, draftRevision }: Standing, version: number, roles: string[] | null): Standing {
  return { version, since: since ?? version, roles, draftRevision };
}

export const afterDeletion = ({ version }: Standing): Standing => ({ ...UNUSED, version });
