import { defineQuestion, type User } from '#kernel';
import type { SearchWarning } from './ranking.js';

export interface Passage {
  document: string;
  version: number;
  title: string;
  url?: string;
  text: string;
  score: number;
  /** Where in its document the passage stands. */
  page?: number;
  section?: string;
  /** The connected site that found it. Then `document` names nothing that is stored here, and `version` is 0. */
  site?: string;
}

/** A connected site, and what a call to it needs. */
export interface SiteAccess {
  url: string;
  /** The user's Liferay token. */
  token: string | undefined;
  signal: AbortSignal;
  /** Asked just before the call goes out. */
  maySend?: () => boolean;
}

export interface PassageRequest {
  tenant: string;
  /** The id of the user whose present roles decide what may be found. */
  user: string;
  query: string;
  /** Search the library, through this blueprint if one is named. */
  library: { blueprint?: string } | null;
  /** Where there is one, it is searched in the library's place. */
  site?: SiteAccess;
  /** Search these together, apart from the library and with no blueprint. */
  dataSources: string[];
  /** For each of the two, in place of five. */
  limit?: number;
}

export interface FoundPassages {
  /** At most five of the library and five of the data sources, none below the cut-off, best first. */
  passages: Passage[];
  /** The roles that were applied. */
  roles: string[];
  warnings?: SearchWarning[];
}

/** A node's search. It throws a RunledgerError that names an unknown blueprint or data source, a deleted user or the site's fault. */
export const findPassages = defineQuestion<PassageRequest, FoundPassages>('findPassages');

export interface DocumentsOfUser {
  tenant: string;
  user: User;
  codes: string[];
}

/** Those of the documents that a search of this user's could find now. */
export const readableDocuments = defineQuestion<
  DocumentsOfUser,
  Pick<Passage, 'document' | 'version' | 'title' | 'url'>[]
>('readableDocuments');
