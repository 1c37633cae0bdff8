import { Injectable } from '@nestjs/common';
import type { User } from '#kernel';
import { Database } from '#platform';
import type { Passage } from '../contract/index.js';
import { queryTerms } from '../domain/query.js';
import { keysOf } from '../domain/readers.js';
import { bestPassages, weighQuery } from '../infra/index-reader.js';
import { requireBlueprint, requireDataSources } from '../infra/references.js';

export interface Place {
  /** None means the library. */
  dataSources: string[];
  blueprint?: string;
  limit: number;
  minScore: number;
}

/** Searches what the tenant has stored here. */
@Injectable()
export class IndexSearch {
  constructor(private readonly db: Database) {}

  /** The results of some searches for one query, best first. They share the statistics, so their scores compare. */
  run(tenant: string, user: User, query: string, places: Place[]): Promise<{ items: Passage[] }> {
    const terms = queryTerms(query);
    return this.db.inTenant({ tenant }, async (tx) => {
      const weighted = await weighQuery(tx, terms);
      const found: Passage[] = [];
      for (const { blueprint: code, dataSources, limit, minScore } of places) {
        const blueprint = code === undefined ? undefined : await requireBlueprint(tx, code);
        await requireDataSources(tx, dataSources);
        found.push(
          ...(await bestPassages(tx, weighted, { keys: keysOf(user), dataSources, blueprint, limit, minScore })),
        );
      }
      return { items: found.sort((a, b) => b.score - a.score) };
    });
  }
}
