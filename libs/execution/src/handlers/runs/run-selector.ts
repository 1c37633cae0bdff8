import { Injectable } from '@nestjs/common';
import { NIL, validate as isUuid } from 'uuid';
import { findDeletedUsers, findUsers } from '#contract/identity';
import { invalid, type Caller } from '#kernel';
import { Questions } from '#platform';
import type { RunSelection } from '../../contract/index.js';
import type { RunFilter } from '../../infra/run-list.js';
import { readsAllRuns } from './run-reader.js';

@Injectable()
export class RunSelector {
  constructor(private readonly questions: Questions) {}

  /** The selection, among the runs that the caller may read. An unknown user selects none. */
  async filterOf(caller: Caller, { user, approver, ...filter }: RunSelection): Promise<RunFilter> {
    const idOf = async (name: string | undefined): Promise<string | undefined> =>
      name === undefined ? undefined : ((await this.idOf(caller, name)) ?? NIL);
    const [named, approverId] = [await idOf(user), await idOf(approver)];
    const own = caller.user.id;
    return { ...filter, approverId, userId: readsAllRuns(caller) ? named : (named ?? own) === own ? own : NIL };
  }

  /** A user who has been deleted is found by id, and for auditors by a code that is no one else's. */
  private async idOf(caller: Caller, codeOrId: string): Promise<string | undefined> {
    const { tenant } = caller;
    const [user] = await this.questions.ask(findUsers, { tenant, codes: [codeOrId] });
    if (user) return user.id;
    if (isUuid(codeOrId)) return codeOrId.toLowerCase();
    const former = readsAllRuns(caller) ? await this.questions.ask(findDeletedUsers, { tenant, codeOrId }) : [];
    if (former.length <= 1) return former[0];
    const message = `Several users had the code "${codeOrId}"; give one of the ids ${former.join(', ')}`;
    throw invalid([{ code: 'ambiguous-user', message }]);
  }
}
