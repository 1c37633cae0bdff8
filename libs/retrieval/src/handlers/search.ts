import { Injectable } from '@nestjs/common';
import { currentUser } from '#contract/identity';
import { RunledgerError, type Caller, type InputOf, type OutputOf } from '#kernel';
import { Answers, Handles, Questions } from '#platform';
import {
  CUT_OFF,
  findPassages,
  NODE_RESULTS,
  search,
  type FoundPassages,
  type PassageRequest,
} from '../contract/index.js';
import { IndexSearch } from './index-search.js';

@Injectable()
export class SearchHandlers {
  constructor(
    private readonly index: IndexSearch,
    private readonly questions: Questions,
  ) {}

  @Handles(search)
  search({ tenant, user }: Caller, input: InputOf<typeof search>): Promise<OutputOf<typeof search>> {
    return this.index.run(tenant, user, input.query, [input]);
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
    const passages = searches.length > 0 ? (await this.index.run(tenant, user, query, searches)).items : [];
    return { passages, roles: [...user.roles] };
  }
}
