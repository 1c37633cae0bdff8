import { Injectable } from '@nestjs/common';
import { NIL, validate as isUuid } from 'uuid';
import {
  messageOf,
  notFound,
  toPage,
  type Deleted,
  type InputOf,
  type Operator,
  type OutputOf,
  type Page,
} from '#kernel';
import { Database, isUnavailable } from '../database/database.js';
import { Handles } from '../dispatch/bindings.js';
import { Catalog } from '../dispatch/catalog.js';
import { applyTo, scopeOf } from './consumer.js';
import { discardParked, listParked, retryParked, type ById, type ParkedMessage } from '../contract/index.js';
import { firstParked, noteFailure, unpark, type ParkedStream } from './parking.js';

interface ParkedRow extends ParkedStream, Pick<ParkedMessage, 'id' | 'seq' | 'type' | 'cause' | 'attempts'> {
  parked_at: Date;
}

type Retried = OutputOf<typeof retryParked>;

function view({ parked_at: parkedAt, tenant, cause, ...row }: ParkedRow): ParkedMessage {
  return {
    ...row,
    tenant: tenant === NIL ? null : tenant,
    cause: JSON.parse(cause) as string,
    parkedAt: parkedAt.toISOString(),
  };
}

/** Gives parked messages another try: when the operator asks, and by itself, as a later release may know what to do. */
@Injectable()
export class ParkedMessages {
  constructor(
    private readonly db: Database,
    private readonly catalog: Catalog,
  ) {}

  @Handles(listParked)
  async list(_operator: Operator, { limit, after }: InputOf<typeof listParked>): Promise<Page<ParkedMessage>> {
    const fromCursor = await this.db.call<ParkedRow>('platform.list_parked', [after ?? NIL, limit + 2]);
    const rows = fromCursor.filter(({ id }) => id !== after);
    return toPage(rows, limit, ({ id }) => id, view);
  }

  @Handles(retryParked)
  async retry(_operator: Operator, { id }: ById): Promise<Retried> {
    const row = await this.find(id);
    return row.type === null ? { applied: 0, cause: view(row).cause } : this.retryStream(row);
  }

  @Handles(discardParked)
  async discard(_operator: Operator, { id }: ById): Promise<Deleted> {
    const row = await this.find(id);
    await this.db.inTenant(row, (tx) => unpark(tx, row, row.seq));
    await this.retryStream(row);
    return { deleted: true };
  }

  async retryDue(): Promise<void> {
    for (const stream of await this.db.call<ParkedStream>('platform.parked_streams_due'))
      await this.retryStream(stream);
  }

  private async find(id: string): Promise<ParkedRow> {
    const [row] = isUuid(id) ? await this.db.call<ParkedRow>('platform.list_parked', [id, 1]) : [];
    if (row?.id !== id) throw notFound('parked message', id);
    return row;
  }

  private async retryStream(stream: ParkedStream): Promise<Retried> {
    const { tenant } = stream;
    const consumer = this.catalog.consumers().find((known) => known.consumer === stream.consumer);
    for (let applied = 0; ; applied++) {
      const message = await this.db.inTenant({ tenant }, (tx) => firstParked(tx, stream));
      if (!message) return { applied, cause: null };
      const { seq } = message.header;
      try {
        if (!consumer) throw new Error(`This release has no consumer ${stream.consumer}`);
        await this.db.inTenant(scopeOf(message), async (tx) => {
          if (await unpark(tx, stream, seq)) await applyTo(consumer, tx, [message]);
        });
      } catch (error) {
        if (isUnavailable(error)) throw error;
        await this.db.inTenant({ tenant }, (tx) => noteFailure(tx, stream, seq, messageOf(error)));
        return { applied, cause: messageOf(error) };
      }
    }
  }
}
