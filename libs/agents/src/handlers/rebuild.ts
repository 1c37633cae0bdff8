import { Injectable } from '@nestjs/common';
import { runEndings, type RunEnding } from '#contract/execution';
import { Questions, Rebuilds, type Rebuild } from '#platform';
import { AgentDefined } from '../contract/index.js';
import { Agents } from '../infra/entities.js';
import { beginRecount, continueRecount } from '../infra/recount.js';

@Injectable()
export class AgentsRebuild {
  constructor(private readonly questions: Questions) {}

  @Rebuilds({ readModel: 'agents', after: ['users'] })
  agents(rebuild: Rebuild): Promise<void> {
    return rebuild.codedRows('agent/', Agents, AgentDefined);
  }

  /** Counts only the runs that the consumer has applied. It will add the others itself. */
  @Rebuilds({ readModel: 'usage', after: ['runs'] })
  async usage(rebuild: Rebuild): Promise<void> {
    await rebuild.inKeyOrder(beginRecount);
    let endings: RunEnding[] = [];
    for (;;) {
      const { counted, wanted } = await rebuild.inKeyOrder((tx) => continueRecount(tx, endings));
      rebuild.advanced(counted);
      if (wanted.length === 0) return;
      endings = await this.questions.ask(runEndings, { tenant: rebuild.tenant, streams: wanted });
    }
  }
}
