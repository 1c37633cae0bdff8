import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { toPage, type Caller, type JsonObject, type Page, type PageRequest } from '#kernel';
import { Handles } from '#platform';
import { DELEGATES, listDelegates, type Delegate, type DelegateSummary } from '../contract/index.js';

function summary({ key, description, inputs, outputs, params }: Delegate): DelegateSummary {
  return { key, description, inputs, outputs, params: z.toJSONSchema(params, { io: 'input' }) as JsonObject };
}

@Injectable()
export class DelegateHandlers {
  @Handles(listDelegates)
  list(_caller: Caller, { limit, after = '' }: PageRequest): Promise<Page<DelegateSummary>> {
    const rest = [...DELEGATES.values()].filter(({ key }) => key > after);
    return Promise.resolve(toPage(rest, limit, ({ key }) => key, summary));
  }
}
