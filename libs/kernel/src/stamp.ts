/**
 * Changes with each commit to a tenant's users, agents, workflows, secrets, model providers, connections or allowed hosts.
 * It comes with a round trip that is made anyway, and shows whether what was last read of those still holds.
 */
export interface Stamp {
  value: string;
  /** When the database was asked for it, by `performance.now()`. */
  askedAt: number;
}

export interface Stamped {
  tenant: string;
  stamp?: Stamp | undefined;
}
