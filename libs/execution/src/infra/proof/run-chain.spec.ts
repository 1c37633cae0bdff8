import { EMPTY_HEAD, RUN_ERASED, seal } from '#platform/chain';
import { readChain } from './run-chain.js';

// In place of the database, each statement sees the next of the transaction's `moments`.
jest.mock('../run-rows.js', () => {
  const seen = ({ moments }) => (moments.length > 1 ? moments.shift() : moments[0]);
  return {
    findRun: async (tx, id) => {
      const { seq, hash } = seen(tx).at(-1);
      return { id, headSeq: seq, headHash: hash };
    },
    readEvents: async (tx, _id, after, upTo) => seen(tx).slice(after, upTo),
  };
});

const NAME = { tenant: 't', stream: 'run/r' };
const AT = '2026-01-31T09:00:00.000Z';
const start = seal(NAME, EMPTY_HEAD, { type: 'RunStarted', data: { input: {} } }, AT);
const emptied = { ...start, salt: null, payload: null };
const read = (...moments: object[][]) => readChain({ tenant: 't', moments } as any, 'r');

it('does not take an erasure between its two reads for tampering', async () => {
  const erased = [emptied, seal(NAME, start, { type: RUN_ERASED }, AT)];
  expect(await read([start], erased)).toMatchObject({ rows: erased, fault: undefined });
});

it('finds a payload that is gone with no erasure', async () => {
  expect((await read([start], [emptied]))?.fault).toMatchObject({ seq: 1 });
});
