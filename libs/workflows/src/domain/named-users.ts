import { LIMITS, type Finding } from '#kernel';
import { usersNamedIn, type PlanNode } from '../contract/index.js';
import { clip, Findings } from './findings.js';

/** Every start looks them all up, and records them. */
export function checkNamedUsers(nodes: readonly PlanNode[], findings: Findings): void {
  const { length } = usersNamedIn(nodes);
  if (length > LIMITS.namedUsers)
    findings.error(
      'too-many-users',
      `The workflow names ${length} users; the limit is ${LIMITS.namedUsers}, so use roles`,
    );
}

export function warnOfUnknownUsers(nodes: readonly PlanNode[], unknown: ReadonlySet<string>): Finding[] {
  const findings = new Findings();
  for (const node of nodes) {
    for (const name of usersNamedIn([node]).filter((each) => unknown.has(each))) {
      const predicate = `names the user "${clip(name)}", which is no user's code nor one user's mail address; runs pass them over until it is`;
      findings.about(node).warn('unknown-user', predicate);
    }
  }
  return findings.warnings;
}
