import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { findDeletedUsers, findUsers } from '#contract/identity';
import { invalid } from '#kernel';
import { Questions } from '#platform';

/** A misspelt user is refused: a hold that held nothing, or an erasure that erased nothing, would look like a success. */
@Injectable()
export class NamedUsers {
  constructor(private readonly questions: Questions) {}

  /** The present user with this code or id, or else the one deleted user who had it. */
  async idOf(tenant: string, field: string, codeOrId: string | undefined): Promise<string | undefined> {
    if (codeOrId === undefined) return undefined;
    const ids = isUuid(codeOrId) ? [codeOrId] : [];
    const present = await this.questions.ask(findUsers, { tenant, codes: [codeOrId], ids });
    const found =
      present.length > 0
        ? present.map(({ id }) => id)
        : await this.questions.ask(findDeletedUsers, { tenant, codeOrId });
    if (found.length === 1) return found[0];
    const [code, message] =
      found.length === 0
        ? ['unknown-user', `there is no user "${codeOrId}"`]
        : ['ambiguous-user', `several users had the code "${codeOrId}"; give one of the ids ${found.join(', ')}`];
    throw invalid([{ code, field, message: `${field}: ${message}` }]);
  }
}
