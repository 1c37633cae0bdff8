import { defineQuestion } from '#kernel';

export interface Passage {
  document: string;
  version: number;
  title: string;
  url?: string;
  text: string;
  score: number;
}

export interface PassageRequest {
  tenant: string;
  /** The id of the user whose present roles decide what may be found. */
  user: string;
  query: string;
  /** Search the library, through this blueprint if one is named. */
  library: { blueprint?: string } | null;
  /** Search these together, apart from the library and with no blueprint. */
  dataSources: string[];
}

export interface FoundPassages {
  /** At most five of the library and five of the data sources, none below the cut-off, best first. */
  passages: Passage[];
  /** The roles that were applied. */
  roles: string[];
}

/** A node's search. It throws a RunledgerError that names an unknown blueprint or data source, or a deleted user. */
export const findPassages = defineQuestion<PassageRequest, FoundPassages>('findPassages');
