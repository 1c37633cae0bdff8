import type { Kafka } from 'kafkajs';

export interface GroupNames {
  group: string;
  topic: string;
}

/** Asks the brokers, so it also tells of a group whose members are all stuck or gone. */
export async function lagsOf(kafka: Kafka, groups: Map<string, GroupNames>): Promise<Map<string, number>> {
  const admin = kafka.admin();
  const lags = new Map<string, number>();
  try {
    await admin.connect();
    for (const [consumer, { group, topic }] of groups) {
      const [committed] = await admin.fetchOffsets({ groupId: group, topics: [topic] });
      const read = new Map(committed?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
      let lag = 0;
      // A group that has read nothing, or whose place has been deleted, starts at the oldest record.
      for (const { partition, low, high } of await admin.fetchTopicOffsets(topic))
        lag += Math.max(Number(high) - Math.max(read.get(partition) ?? 0, Number(low)), 0);
      lags.set(consumer, lag);
    }
    return lags;
  } finally {
    await admin.disconnect();
  }
}
