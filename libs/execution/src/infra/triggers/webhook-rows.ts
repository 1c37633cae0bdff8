import { v5 } from 'uuid';
import type { InputOf } from '#kernel';
import type { Transaction } from '#platform';
import { WebhookDeleted, type Delivery, type listDeliveries, type WebhookDefinition } from '../../contract/index.js';
import type { Answer } from '../../domain/triggers/back-off.js';
import { SignedThings } from './signed-things.js';

export const webhooks = new SignedThings<WebhookDefinition>('webhook', WebhookDeleted);

/** Worked out and not stored, so it is the same after a restore too. */
export const deliveryId = (webhook: WebhookDefinition, run: string): string => `msg_${v5(run, webhook.id)}`;

export interface DueDelivery {
  tenant: string;
  webhook: string;
  run: string;
  tries: number;
}

export type DeliveryRow = Omit<Delivery, 'id' | 'triedAt' | 'nextAt'> & Record<'triedAt' | 'nextAt', Date | null>;

const OF_WEBHOOK = 'tenant = $1 AND webhook = $2';

export function listDeliveryRows(tx: Transaction, filter: InputOf<typeof listDeliveries>): Promise<DeliveryRow[]> {
  return tx.query(
    `SELECT run, status, tries, tried_at AS "triedAt", due_at AS "nextAt", response_status AS "responseStatus", error::json
     FROM execution.deliveries WHERE ${OF_WEBHOOK} AND ($3::uuid IS NULL OR run < $3) AND ($4::text IS NULL OR status = $4)
     ORDER BY run DESC LIMIT $5`,
    [tx.tenant, filter.code, filter.after, filter.status, filter.limit + 1],
  );
}

/** Does nothing if it has been claimed again meanwhile. */
export async function settleTry(
  tx: Transaction,
  due: DueDelivery,
  answer: Answer,
  pause: number | null,
): Promise<void> {
  const status = answer.error === null ? 'delivered' : pause === null ? 'failed' : 'pending';
  await tx.query(
    `UPDATE execution.deliveries SET status = $5, due_at = now() + $6 * interval '1 second', response_status = $7, error = $8
     WHERE ${OF_WEBHOOK} AND run = $3 AND tries = $4`,
    [tx.tenant, due.webhook, due.run, due.tries, status, pause, answer.status, JSON.stringify(answer.error)],
  );
}

export async function requeue(tx: Transaction, webhook: string, run: string | undefined): Promise<number> {
  const [row] = await tx.query<{ queued: number }>(
    `WITH again AS (
       UPDATE execution.deliveries SET status = 'pending', due_at = now(), tries = 0
       WHERE ${OF_WEBHOOK} AND (run = $3 OR $3 IS NULL AND status = 'failed') RETURNING run
     ) SELECT count(*)::int AS queued FROM again`,
    [tx.tenant, webhook, run],
  );
  return row?.queued ?? 0;
}

export async function dropDeliveries(tx: Transaction, webhook: string): Promise<void> {
  await tx.query(`DELETE FROM execution.deliveries WHERE ${OF_WEBHOOK}`, [tx.tenant, webhook]);
}
