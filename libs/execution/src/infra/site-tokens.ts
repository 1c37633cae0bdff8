import { Injectable } from '@nestjs/common';
import { openSiteToken } from '#contract/identity';
import { Database, Questions } from '#platform';
import type { Attempt } from './effects/attempt.js';

@Injectable()
export class SiteTokens {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
  ) {}

  /** The Liferay token that a run was started with. It is for the site in RunStarted, whatever is connected now. */
  async of({ tenant, run, state }: Attempt): Promise<string | undefined> {
    const { site, hasSiteToken } = state.start.data;
    if (site === undefined || !hasSiteToken) return undefined;
    const sql = 'SELECT sealed FROM execution.site_tokens WHERE tenant = $1 AND run = $2';
    const [row] = await this.db.inTenant({ tenant }, (tx) => tx.query<{ sealed: string }>(sql, [tenant, run]));
    return row && this.questions.ask(openSiteToken, { tenant, run, site, sealed: row.sealed });
  }
}
