import { Injectable } from '@nestjs/common';
import { NIL, validate as isUuid } from 'uuid';
import { findUsers } from '#contract/identity';
import type { Caller } from '#kernel';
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
      name === undefined ? undefined : ((await this.idOf(caller.tenant, name)) ?? NIL);
    const [named, approverId] = [await idOf(user), await idOf(approver)];
    const own = caller.user.id;
    return { ...filter, approverId, userId: readsAllRuns(caller) ? named : (named ?? own) === own ? own : NIL };
  }

  /** An id still finds a user who has been deleted. */
  async idOf(tenant: string, codeOrId: string): Promise<string | undefined> {
    const [user] = await this.questions.ask(findUsers, { tenant, codes: [codeOrId] });
    return user?.id ?? (isUuid(codeOrId) ? codeOrId.toLowerCase() : undefined);
  }
}
