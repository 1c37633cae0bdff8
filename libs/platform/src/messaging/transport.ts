import type { Message, Subscription } from '#kernel';

export interface Receiver extends Subscription {
  /** Gets its types of message at least once, in order within a stream. If it throws, they come again. */
  receive(messages: Message[]): Promise<void>;
  /** Gets what stood in its topic and is no message at all. `place` says where. */
  receiveUnreadable?(place: string, cause: string): Promise<void>;
}

/** Carries messages from the outbox to the contexts that act on them. */
export abstract class Transport {
  readonly receivers: Receiver[] = [];
  /** Its name in spans. */
  abstract readonly system: string;

  /** Before `start`. Among processes, each message goes to one of those that have the consumer. */
  subscribe(receiver: Receiver): void {
    this.receivers.push(receiver);
  }

  abstract start(): Promise<void>;

  /** Whether anyone can be listening for this type of message. If not, it need not enter the outbox. */
  abstract carries(type: string): boolean;

  /** Resolves once the messages can no longer be lost. Calls must not overlap. */
  abstract send(messages: Message[]): Promise<void>;

  /** What keeps messages from flowing just now, if anything. */
  abstract fault(): string | undefined;

  /** For each consumer, how many records have been sent that it has not read. */
  abstract lags(): Promise<Map<string, number>>;

  abstract stop(): Promise<void>;

  protected async handToOwnReceivers(messages: Message[]): Promise<void> {
    for (const receiver of this.receivers) {
      const wanted = messages.filter(({ topic, type }) => topic === receiver.topic && receiver.types.includes(type));
      if (wanted.length > 0) await receiver.receive(wanted);
    }
  }
}
