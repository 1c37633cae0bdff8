import { Injectable } from '@nestjs/common';
import { notFound, type Caller, type InputOf, type OutputOf } from '#kernel';
import { Handles } from '#platform';
import { getModelRequest } from '../../contract/index.js';
import { restoreRequest } from '../../domain/agents/restore-request.js';
import { toEvent } from '../../infra/run-rows.js';
import { RunReader } from './run-reader.js';

@Injectable()
export class RunRequests {
  constructor(private readonly reader: RunReader) {}

  @Handles(getModelRequest)
  async get(caller: Caller, { id, seq }: InputOf<typeof getModelRequest>): Promise<OutputOf<typeof getModelRequest>> {
    const run = await this.reader.require(caller, id, getModelRequest.name);
    const rows = seq <= run.headSeq ? await this.reader.checkedEvents(caller.tenant, run.id, seq) : undefined;
    const request = rows && restoreRequest(rows.map(toEvent));
    if (!request) throw notFound('model request at the event', String(seq));
    const { model, messages, tools, schema } = request;
    return { model, messages: messages.map((message) => ({ ...message })), tools, schema };
  }
}
