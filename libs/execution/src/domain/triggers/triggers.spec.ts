import { pauseAfter } from './back-off.js';
import { inputOfDelivery } from './trigger-input.js';

it("takes an agent's variables from a body, and lets none replace the trigger's own", () => {
  const terms = { type: 'webhook', input: { tone: 'dry' }, bodyVariable: null } as const;
  const agent = { inputVariables: ['request', 'tone'] };
  const body = Buffer.from('\ufeff{"request":"hi",\r\n"tone":"rude","id":12345678901234567890}');
  expect(inputOfDelivery(terms, agent, body)).toEqual({ request: 'hi', tone: 'dry' });
  expect(() => inputOfDelivery(terms, undefined, body)).toThrow('too large to keep exactly');
  expect(inputOfDelivery({ ...terms, bodyVariable: 'request' }, agent, Buffer.from('a=1'))).toEqual({
    request: 'a=1',
    tone: 'dry',
  });
  expect(() => inputOfDelivery(terms, agent, Buffer.from('[]'))).toThrow('must be a JSON object');
  expect(() => inputOfDelivery(terms, agent, Buffer.from('\ufeff{}', 'utf16le'))).toThrow('not UTF-8');
});

it('tries a delivery eleven times within three days, and waits as long as it is asked to, up to a day', () => {
  const refused = { status: 503, error: 'no' };
  const pauses = Array.from({ length: 11 }, (_, n) => pauseAfter(n + 1, refused));
  expect(pauses.indexOf(null)).toBe(10);
  expect(Math.round(pauses.reduce((sum: number, pause) => sum + (pause ?? 0), 0) / 3600)).toBe(66);
  expect([0, 90_000, 1e12].map((retryAfterMs) => pauseAfter(1, { ...refused, retryAfterMs }))).toEqual([2, 90, 86_400]);
  expect([410, 422, 404].map((status) => pauseAfter(1, { status, error: 'no' }))).toEqual([null, null, 2]);
});
