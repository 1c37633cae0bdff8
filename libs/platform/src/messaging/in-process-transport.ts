import type { Message } from '#kernel';
import { Transport } from './transport.js';

/** Keeps nothing: a message counts as sent once every receiver has taken it, and until then the outbox holds it. */
export class InProcessTransport extends Transport {
  readonly system = 'in-process';
  private types = new Set<string>();

  start(): Promise<void> {
    this.types = new Set(this.receivers.flatMap((receiver) => receiver.types));
    return Promise.resolve();
  }

  carries(type: string): boolean {
    return this.types.has(type);
  }

  send(messages: Message[]): Promise<void> {
    return this.handToOwnReceivers(messages);
  }

  fault(): undefined {
    return undefined;
  }

  /** What a consumer has not taken is still in the outbox. */
  lags(): Promise<Map<string, number>> {
    return Promise.resolve(new Map(this.receivers.map(({ consumer }) => [consumer, 0])));
  }

  stop(): Promise<void> {
    return Promise.resolve();
  }
}
