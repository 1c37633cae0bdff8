/** The tree of runs that a request belongs to. Runs send it with their calls, so that a loop through HTTP is counted too. */
export interface Cause {
  root: string;
  /** That of a run which the request starts. */
  depth: number;
}

export const CAUSE_HEADER = 'runledger-cause';

export const causeText = ({ root, depth }: Cause): string => `${root};depth=${depth}`;

export function causeIn(header: unknown): Cause | undefined {
  const [, root, depth] = /^([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12});depth=(\d{1,3})$/.exec(String(header)) ?? [];
  return root === undefined ? undefined : { root, depth: Number(depth) };
}
