import type { KafkaMessage, Message as KafkaRecord } from 'kafkajs';
import {
  CloudEvent,
  fromCloudEvent,
  parseJson,
  parseOrRefuse,
  toCloudEvent,
  type Message,
  type Subscription,
} from '#kernel';

const CONTENT_TYPE = 'application/cloudevents+json; charset=UTF-8';
/** Lets a consumer pass over the many events that it has no use for without parsing them. */
const TYPE_HEADER = 'runledger-type';

/** Keyed by stream, so that a stream's messages share a partition and keep their order. */
export function toRecord(message: Message): KafkaRecord & { value: string } {
  return {
    key: `${message.header.tenant}/${message.header.stream}`,
    value: JSON.stringify(toCloudEvent(message)),
    headers: { 'content-type': CONTENT_TYPE, [TYPE_HEADER]: message.type },
  };
}

/** Undefined for a message of another type. Throws for a record that is no message. */
export function fromRecord({ headers, value }: KafkaMessage, { topic, types }: Subscription): Message | undefined {
  const announced = headers?.[TYPE_HEADER]?.toString();
  if (announced !== undefined && !types.includes(announced)) return undefined;
  const message = fromCloudEvent(topic, parseOrRefuse(CloudEvent, parseJson(value?.toString() ?? '', 'The record')));
  return types.includes(message.type) ? message : undefined;
}
