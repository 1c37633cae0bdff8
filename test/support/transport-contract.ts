import { createHash, randomUUID } from 'node:crypto';
import { cleanUpLater } from './cleanup.js';
import { eventually } from './eventually.js';

function message(topic: string, type: string, stream: string, seq: number, more: object = {}): any {
  const header = {
    format: 1,
    tenant: TENANT,
    stream,
    seq,
    type,
    at: '2026-01-31T09:00:00.000Z',
    actor: null,
    node: null,
    step: null,
    facts: {},
    digest: null,
    previous: null,
  };
  return {
    topic,
    type,
    version: 1,
    header,
    hash: createHash('sha256').update(`${stream} ${seq}`).digest('hex'),
    ...more,
  };
}
const TENANT = randomUUID();

/** What the outbox relies on, whichever transport it has. */
export function transportContract(newTransport: () => any) {
  const got: Record<string, any[]> = { first: [], second: [], runs: [] };
  let failures = 0;
  let transport: any;

  beforeAll(async () => {
    transport = newTransport();
    const receiver = (consumer: string, topic: string, types: string[]) => ({
      consumer,
      topic,
      types,
      receive: async (messages: any[]) => {
        if (consumer === 'runs' && failures > 0 && failures--) throw new Error('Not now');
        got[consumer].push(...messages);
      },
    });
    transport.subscribe(receiver('first', 'agents', ['Made']));
    transport.subscribe(receiver('second', 'agents', ['Made', 'Gone']));
    transport.subscribe(receiver('runs', 'runs', ['Step']));
    await transport.start();
    cleanUpLater(() => transport.stop());
  });
  beforeEach(() => Object.values(got).forEach((list) => list.splice(0)));

  /** As the relay does: again until it is taken. */
  const send = (messages: any[]) => eventually(() => transport.send(messages).then(() => true));
  const withoutRepeats = (messages: any[]) => [...new Map(messages.map((each) => [each.hash, each])).values()];

  it('gives each consumer its own types, unchanged', async () => {
    const data = JSON.parse('{"__proto__": "nul \\u0000 lone \\ud800 😀"}');
    const [made, gone] = [
      message('agents', 'Made', 'agent/a', 1, { data, request: randomUUID() }),
      message('agents', 'Gone', 'agent/a', 2),
    ];
    const last = message('agents', 'Made', 'agent/a', 4);
    await send([
      made,
      gone,
      message('agents', 'Other', 'agent/a', 3),
      message('workflows', 'Made', 'workflow/a', 1),
      last,
    ]);
    await eventually(() => [got.first, got.second].every((list) => list.at(-1)?.hash === last.hash));
    const stored = (messages: any[]) => JSON.parse(JSON.stringify(withoutRepeats(messages)));
    expect([stored(got.first), stored(got.second), got.runs]).toEqual([[made, last], [made, gone, last], []]);
    expect(transport.carries('Gone')).toBe(true);
    await eventually(() => transport.fault() === undefined);
  });

  it('keeps the order of each stream, and loses nothing while a consumer fails', async () => {
    const streams = Array.from({ length: 20 }, (_, n) => `run/${n}`);
    const seqs = Array.from({ length: 60 }, (_, n) => n + 1);
    for (const part of [seqs.slice(0, 10), seqs.slice(10)]) {
      failures = 2;
      await send(part.flatMap((seq) => streams.map((stream) => message('runs', 'Step', stream, seq))));
    }
    await eventually(() => withoutRepeats(got.runs).length === streams.length * seqs.length);
    for (const stream of streams) {
      expect(
        withoutRepeats(got.runs)
          .filter(({ header }) => header.stream === stream)
          .map(({ header }) => header.seq),
      ).toEqual(seqs);
    }
  });

  it('carries a message as large as the largest workflow', async () => {
    const data = 'x'.repeat(16 * 1024 * 1024);
    await send([message('agents', 'Gone', 'agent/large', 1, { data })]);
    expect(
      (await eventually(() => got.second.find(({ header }) => header.stream === 'agent/large') ?? false)).data === data,
    ).toBe(true);
  });
}
