import { Injectable } from '@nestjs/common';
import { connectedSite, currentUser } from '#contract/identity';
import { invalidField, RunledgerError, type Caller, type InputOf, type OutputOf } from '#kernel';
import { Answers, Handles, Questions } from '#platform';
import {
  CUT_OFF,
  findPassages,
  NODE_RESULTS,
  search,
  type FoundPassages,
  type Passage,
  type PassageRequest,
  type SearchWarning,
} from '../contract/index.js';
import { IndexSearch } from './index-search.js';
import { SiteSearch } from './site/site-search.js';

@Injectable()
export class SearchHandlers {
  constructor(
    private readonly index: IndexSearch,
    private readonly site: SiteSearch,
    private readonly questions: Questions,
  ) {}

  @Handles(search)
  async search(
    { tenant, user }: Caller,
    { onBehalfOf: token, local, ...input }: InputOf<typeof search>,
    gone: AbortSignal,
  ): Promise<OutputOf<typeof search>> {
    const url = local || input.dataSources.length > 0 ? undefined : await this.questions.ask(connectedSite, { tenant });
    if (url === undefined) return this.index.run(tenant, user, input, [input]);
    const field = input.explain ? 'explain' : input.mode && 'mode';
    if (field)
      throw invalidField(
        field,
        'the connected site ranks by itself; add "local": true to search the library that is stored here',
      );
    return this.site.run({ url, token, signal: gone }, input);
  }

  @Answers(findPassages)
  async forNode({
    tenant,
    user: id,
    query,
    library,
    site,
    dataSources,
    limit = NODE_RESULTS,
  }: PassageRequest): Promise<FoundPassages> {
    const user = await this.questions.ask(currentUser, { tenant, id });
    if (!user) throw new RunledgerError('forbidden', `The user ${id} was deleted, so nothing is searched for them`);
    const bounds = { limit, minScore: CUT_OFF };
    const places = [
      ...(library && !site ? [{ ...bounds, blueprint: library.blueprint, dataSources: [] }] : []),
      ...(dataSources.length > 0 ? [{ ...bounds, dataSources }] : []),
    ];
    // The site comes last: a search that fails for want of our own database is made again.
    const found: { items: Passage[]; warnings?: SearchWarning[] }[] = [];
    if (places.length > 0) found.push(await this.index.run(tenant, user, { query }, places));
    if (library && site) found.push(await this.site.run(site, { ...bounds, query, blueprint: library.blueprint }));

    const passages = found.flatMap(({ items }) => items).sort((a, b) => b.score - a.score);
    const warnings = found.flatMap((each) => each.warnings ?? []);
    return { passages, roles: [...user.roles], warnings: warnings.length > 0 ? warnings : undefined };
  }
}
