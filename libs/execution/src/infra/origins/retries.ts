import { Injectable } from '@nestjs/common';
import { sealSiteToken } from '#contract/identity';
import { RunledgerError, type User } from '#kernel';
import { Clock, Questions } from '#platform';
import type { RunStarted } from '../../domain/events.js';
import { recordingOf } from '../../domain/origins/recording.js';
import { pastOfRetry } from '../../domain/origins/retry-past.js';
import type { NewRun } from '../commit.js';
import { Plans } from '../plans.js';
import { newRunId } from '../run-ids.js';
import { RunStarter, type StartRequest } from '../run-starter.js';
import { Origins } from './origins.js';

export interface RetryRequest extends Pick<StartRequest, 'tenant' | 'siteToken' | 'lineage' | 'cause'> {
  run: string;
  /** The run's own user, as they are now. */
  user: User;
  askedBy?: string;
}

@Injectable()
export class Retries {
  constructor(
    private readonly origins: Origins,
    private readonly starter: RunStarter,
    private readonly plans: Plans,
    private readonly questions: Questions,
    private readonly clock: Clock,
  ) {}

  /** The run that goes on from where this one stopped. Its user must still be free to start it, and to read what it found. */
  async admit({ tenant, run, user, askedBy, siteToken: token, lineage, cause }: RetryRequest): Promise<NewRun> {
    const events = await this.origins.read(tenant, run);
    const [{ actor, facts, data }] = events;
    await this.starter.reopen(tenant, user, facts);
    await this.origins.requireReadable(tenant, user, recordingOf(events).exchanges);
    const plan = await this.plans.pinned(tenant, facts);
    if (plan?.digest !== facts.planDigest)
      throw new RunledgerError('tampered', 'The plan that the run started with is changed or missing');

    const mostRuns = await this.starter.requireRoom({ tenant, lineage, cause });
    const id = newRunId(this.clock.now());
    const { site } = data;
    const sealedToken =
      site && token ? await this.questions.ask(sealSiteToken, { tenant, run: id, site, token }) : undefined;
    const start: RunStarted = {
      type: 'RunStarted',
      actor,
      facts: { ...facts, ...lineage, root: cause?.root ?? facts.root, retryOf: run, keysOf: facts.keysOf ?? run },
      data: { ...data, idempotency: undefined, hasSiteToken: sealedToken ? true : undefined },
    };
    return { tenant, id, start, graph: plan.graph, sealedToken, mostRuns, past: pastOfRetry(events, askedBy) };
  }
}
