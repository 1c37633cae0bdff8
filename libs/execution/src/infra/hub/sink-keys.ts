import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { parse, v4, validate as isUuid } from 'uuid';
import type { Caller } from '#kernel';
import { Settings } from '#platform';
import { indexKey } from '../run-rows.js';

const RANDOM_BYTES = 6;

/** The name under which `RunWatch` tells a stream that one of its runs has moved. */
export const sinkWatchName = (key: string): string => `sink-${indexKey(key)}`;

function signed(secret: string, { tenant, user }: Caller, random: Uint8Array): string {
  const mac = createHmac('sha256', secret).update(`sink key ${tenant} ${user.id} `).update(random);
  return v4({ random: Buffer.concat([random, mac.digest()], 16) });
}

/** The key of an event stream is a UUID that ends in a signature, so every process knows whose it is with no table. */
@Injectable()
export class SinkKeys {
  constructor(private readonly settings: Settings) {}

  issue(caller: Caller): string {
    return signed(this.settings.keys.secret, caller, randomBytes(RANDOM_BYTES));
  }

  belongsTo(caller: Caller, key: string): boolean {
    if (!isUuid(key)) return false;
    const random = parse(key).slice(0, RANDOM_BYTES);
    return this.settings.secretKeys.some((secret) =>
      timingSafeEqual(Buffer.from(key), Buffer.from(signed(secret, caller, random))),
    );
  }
}
