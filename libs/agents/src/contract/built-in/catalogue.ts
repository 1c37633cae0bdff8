import { RunledgerError } from '#kernel';
import { REVISION_1 } from './revision-1.js';
import type { BuiltInVersion } from './version.js';

/** Every version ever released, oldest first. Built-ins are part of the program: no tenant stores anything for them. */
export const BUILT_IN_VERSIONS: readonly BuiltInVersion[] = [...REVISION_1];

const IN_FORCE = new Map(BUILT_IN_VERSIONS.map((version) => [version.code, version]));

/** The version in force; undefined for a code that is not built in. */
export const builtIn = (code: string): BuiltInVersion | undefined => IN_FORCE.get(code);

export const builtInVersions = (code: string): BuiltInVersion[] =>
  BUILT_IN_VERSIONS.filter((version) => version.code === code);

export function refuseBuiltIn(code: string): void {
  if (!IN_FORCE.has(code)) return;
  const remedy = `copy it with POST /v1/agents/${code}/copy and change the copy`;
  throw new RunledgerError('conflict', `The agent "${code}" and its workflow are built in and read-only; ${remedy}`);
}

/** Sorts the built-ins that come after a code in among a tenant's own things, which are in the order of their codes. */
export function withBuiltIns<T extends { code: string }>(
  own: readonly T[],
  after: string,
  view: (version: BuiltInVersion) => T,
): T[] {
  const all = [...own];
  for (const version of IN_FORCE.values()) {
    if (version.code <= after) continue;
    // These codes are ASCII, so comparing with one gives the database's order, which is that of the bytes.
    const place = all.findIndex(({ code }) => code >= version.code);
    all.splice(place < 0 ? all.length : place, all[place]?.code === version.code ? 1 : 0, view(version));
  }
  return all;
}
