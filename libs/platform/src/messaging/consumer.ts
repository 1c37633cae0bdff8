import { MESSAGE_VERSION, type Message, type Scope, type Subscription } from '#kernel';
import type { Transaction } from '../database/transaction.js';
import { withVisit } from '../monitoring/visit.js';
import { markApplied } from './positions.js';

export interface Consumer extends Subscription {
  /** Gets one tenant's messages, each once. What it writes commits with its position. */
  apply(tx: Transaction, messages: Message[]): Promise<void>;
}

/** What a consumer does for a waiting request, it does in the name of that request's actor. */
export function scopeOf({ header, request, requestId }: Message): Scope {
  const scope = { tenant: header.tenant, actor: request ? (header.actor ?? undefined) : undefined, request };
  return withVisit(scope, requestId ? { request: requestId } : undefined);
}

export async function applyTo(consumer: Consumer, tx: Transaction, messages: Message[]): Promise<void> {
  const tooNew = messages.find(({ version }) => version > MESSAGE_VERSION);
  if (tooNew) throw new Error(`Version ${tooNew.version} of ${tooNew.type} waits for a later release of Runledger`);
  await consumer.apply(tx, messages);
  await markApplied(tx, consumer.consumer, messages);
}
