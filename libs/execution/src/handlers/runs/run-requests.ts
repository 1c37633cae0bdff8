import { Injectable } from '@nestjs/common';
import { notFound, type Caller, type InputOf, type OutputOf } from '#kernel';
import { Database, Handles } from '#platform';
import { getModelRequest } from '../../contract/index.js';
import { restoreRequest } from '../../domain/agents/restore-request.js';
import { ChatHistory } from '../../infra/chats/chat-history.js';
import { toEvent } from '../../infra/run-rows.js';
import { RunReader } from './run-reader.js';

@Injectable()
export class RunRequests {
  constructor(
    private readonly db: Database,
    private readonly reader: RunReader,
    private readonly history: ChatHistory,
  ) {}

  @Handles(getModelRequest)
  async get(caller: Caller, { id, seq }: InputOf<typeof getModelRequest>): Promise<OutputOf<typeof getModelRequest>> {
    const run = await this.reader.require(caller, id, getModelRequest.name);
    const rows = seq <= run.headSeq ? await this.reader.checkedEvents(caller.tenant, run.id, seq) : undefined;
    const request = rows && restoreRequest(rows.map(toEvent));
    if (!request) throw notFound('model request at the event', String(seq));
    // The history shows other runs of the same user, so an auditor's look into those is recorded too.
    const turns = request.history?.map((turn) => turn.run);
    if (turns) await this.db.inTenant(caller, (tx) => this.reader.readable(tx, caller, turns, getModelRequest.name));
    const { request: whole, missing } = await this.history.expand(caller.tenant, request);
    const { model, messages, tools, schema } = whole;
    const missingTurns = missing.length > 0 ? missing : undefined;
    return { model, messages: messages.map((message) => ({ ...message })), tools, schema, missingTurns };
  }
}
