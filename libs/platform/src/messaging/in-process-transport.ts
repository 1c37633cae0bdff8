import type { Message } from '#kernel';
import { Transport, type Receiver } from './transport.js';

/** Keeps nothing: a message counts as sent once every receiver has taken it, and until then the outbox holds it. */
export class InProcessTransport extends Transport {
  private receivers: readonly Receiver[] = [];
  private types = new Set<string>();

  start(receivers: readonly Receiver[]): Promise<void> {
    this.receivers = receivers;
    this.types = new Set(receivers.flatMap((receiver) => receiver.types));
    return Promise.resolve();
  }

  carries(type: string): boolean {
    return this.types.has(type);
  }

  async send(messages: Message[]): Promise<void> {
    for (const receiver of this.receivers) {
      const wanted = messages.filter((message) => receiver.types.includes(message.header.type));
      if (wanted.length > 0) await receiver.receive(wanted);
    }
  }

  stop(): Promise<void> {
    return Promise.resolve();
  }
}
