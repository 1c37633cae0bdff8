import { Injectable } from '@nestjs/common';
import { currentUser } from '#contract/identity';
import { RunledgerError, type Caller, type InputOf, type OutputOf, type User } from '#kernel';
import { Answers, Database, Handles, Questions } from '#platform';
import {
  CUT_OFF,
  findPassages,
  NODE_RESULTS,
  search,
  type FoundPassages,
  type Passage,
  type PassageRequest,
} from '../contract/index.js';
import { queryTerms } from '../domain/query.js';
import { keysOf } from '../domain/readers.js';
import { bestPassages, weighQuery } from '../infra/index-reader.js';
import { requireBlueprint, requireDataSources } from '../infra/references.js';

type Search = Omit<InputOf<typeof search>, 'query'>;

@Injectable()
export class SearchHandlers {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
  ) {}

  @Handles(search)
  async search({ tenant, user }: Caller, input: InputOf<typeof search>): Promise<OutputOf<typeof search>> {
    return { items: await this.run(tenant, user, input.query, [input]) };
  }

  @Answers(findPassages)
  async forNode({ tenant, user: id, query, library, dataSources }: PassageRequest): Promise<FoundPassages> {
    const user = await this.questions.ask(currentUser, { tenant, id });
    if (!user) throw new RunledgerError('forbidden', `The user ${id} was deleted, so nothing is searched for them`);
    const places = [
      ...(library ? [{ blueprint: library.blueprint, dataSources: [] }] : []),
      ...(dataSources.length > 0 ? [{ dataSources }] : []),
    ];
    const searches = places.map((place) => ({ ...place, limit: NODE_RESULTS, minScore: CUT_OFF }));
    const passages = searches.length > 0 ? await this.run(tenant, user, query, searches) : [];
    return { passages, roles: [...user.roles] };
  }

  /** The results of some searches for one query, best first. They share the statistics, so their scores compare. */
  private run(tenant: string, user: User, query: string, searches: Search[]): Promise<Passage[]> {
    const terms = queryTerms(query);
    return this.db.inTenant({ tenant }, async (tx) => {
      const weighted = await weighQuery(tx, terms);
      const found: Passage[] = [];
      for (const { blueprint: code, dataSources, limit, minScore } of searches) {
        const blueprint = code === undefined ? undefined : await requireBlueprint(tx, code);
        await requireDataSources(tx, dataSources);
        found.push(
          ...(await bestPassages(tx, weighted, { keys: keysOf(user), dataSources, blueprint, limit, minScore })),
        );
      }
      return found.sort((a, b) => b.score - a.score);
    });
  }
}
