import type { Message, Subscription } from '#kernel';

export interface Receiver extends Subscription {
  /** Gets its types of message at least once, in order within a stream. If it throws, they come again. */
  receive(messages: Message[]): Promise<void>;
}

/** Carries messages from the outbox to the contexts that act on them. */
export abstract class Transport {
  abstract start(receivers: readonly Receiver[]): Promise<void>;

  /** Whether anyone can be listening for this type of event. If not, it need not enter the outbox. */
  abstract carries(type: string): boolean;

  /** Resolves once the messages can no longer be lost. Calls must not overlap. */
  abstract send(messages: Message[]): Promise<void>;

  abstract stop(): Promise<void>;
}
