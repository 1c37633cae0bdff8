import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  notFound,
  toPage,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
} from '#kernel';
import { Database, Handles, Ledger, Rebuilds, type Rebuild } from '#platform';
import {
  deleteWebhook,
  getWebhook,
  listDeliveries,
  listWebhooks,
  putWebhook,
  redeliverWebhook,
  RedeliveryRequested,
  rotateWebhookSecret,
  WebhookDefined,
  type Delivery,
  type Rotation,
  type Webhook,
  type WebhookDefinition,
} from '../../contract/index.js';
import type { Signed } from '../../infra/triggers/signed-things.js';
import { SigningSecrets } from '../../infra/triggers/signing-secrets.js';
import { deliveryId, dropDeliveries, listDeliveryRows, requeue, webhooks } from '../../infra/triggers/webhook-rows.js';

function view({ code, definition, sealed, version, updatedAt }: Signed<WebhookDefinition>): Webhook {
  const { id: _id, ...terms } = definition;
  return { code, ...terms, hasSecret: sealed !== '', version, updatedAt: updatedAt.toISOString() };
}

@Injectable()
export class Webhooks {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly secrets: SigningSecrets,
  ) {}

  @Handles(putWebhook)
  async put(caller: Caller, { code, ifMatch, ...terms }: InputOf<typeof putWebhook>): Promise<Webhook> {
    const made = await this.secrets.make(['webhook', caller.tenant, code]);
    return this.db.inTenant(caller, async (tx) => {
      const { stream, before } = await webhooks.prepare(this.ledger, tx, { code, ifMatch });
      // A run that ended while an earlier webhook with this code was deleted may have left one.
      if (!before) await dropDeliveries(tx, code);
      const definition = { id: before?.definition.id ?? randomUUID(), ...terms };
      const { url, agents, includeOutput, active } = terms;
      const facts = { origin: new URL(url).origin, agents, includeOutput, active };
      const appended = await stream.append(WebhookDefined, definition, facts);
      const row = { code, definition, sealed: before?.sealed || made.sealed, ...appended };
      await webhooks.write(tx, row);
      return { ...view(row), secret: before?.sealed ? undefined : made.secret };
    });
  }

  @Handles(getWebhook)
  async get(caller: Caller, { code }: ByCode): Promise<Webhook> {
    return view(await this.db.inTenant(caller, (tx) => webhooks.require(tx, code)));
  }

  @Handles(listWebhooks)
  async list(caller: Caller, page: PageRequest): Promise<Page<Webhook>> {
    const rows = await this.db.inTenant(caller, (tx) => webhooks.list(tx, page));
    return toPage(rows, page.limit, ({ code }) => code, view);
  }

  @Handles(deleteWebhook)
  delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      const deleted = await webhooks.delete(this.ledger, tx, input);
      await dropDeliveries(tx, input.code);
      return deleted;
    });
  }

  @Handles(rotateWebhookSecret)
  async rotate(caller: Caller, rotation: Rotation): Promise<Webhook> {
    const seen = await this.db.inTenant(caller, (tx) => webhooks.require(tx, rotation.code));
    const { row, secret } = await this.secrets.rotate(caller, webhooks, seen, rotation);
    return { ...view(row), secret };
  }

  @Handles(listDeliveries)
  deliveries(caller: Caller, filter: InputOf<typeof listDeliveries>): Promise<Page<Delivery>> {
    return this.db.inTenant(caller, async (tx) => {
      const { definition } = await webhooks.require(tx, filter.code);
      return toPage(
        await listDeliveryRows(tx, filter),
        filter.limit,
        ({ run }) => run,
        (row) => ({
          id: deliveryId(definition, row.run),
          ...row,
          triedAt: row.triedAt?.toISOString() ?? null,
          nextAt: row.nextAt?.toISOString() ?? null,
        }),
      );
    });
  }

  @Handles(redeliverWebhook)
  redeliver(caller: Caller, { code, run }: InputOf<typeof redeliverWebhook>): Promise<{ queued: number }> {
    return this.db.inTenant(caller, async (tx) => {
      await webhooks.require(tx, code);
      // A stream of its own, so that the webhook's version stays.
      const stream = await this.ledger.open(tx, `redelivery/${code}`);
      const queued = await requeue(tx, code, run);
      if (run !== undefined && queued === 0) throw notFound('delivery for the run', run);
      if (queued > 0) await stream.append(RedeliveryRequested, undefined, { run: run?.toLowerCase(), queued });
      return { queued };
    });
  }

  @Rebuilds({ readModel: 'webhooks', after: ['users'] })
  rebuild(rebuild: Rebuild): Promise<void> {
    return webhooks.rebuild(rebuild, () => true);
  }
}
