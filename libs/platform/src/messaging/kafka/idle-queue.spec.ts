import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import './idle-queue.js';

beforeAll(() => jest.useFakeTimers());
afterAll(() => jest.useRealTimers());

it('sends a request that the broker held back, and then sets no timer', () => {
  const queue = new (RequestQueue as any)({ maxInFlightRequests: null, logger: { debug() {} } });
  const sendRequest = jest.fn();
  queue.maybeThrottle(50);
  queue.push({ entry: { correlationId: 1 }, expectResponse: true, sendRequest });
  expect(sendRequest).not.toHaveBeenCalled();

  jest.advanceTimersByTime(50);
  expect(sendRequest).toHaveBeenCalledTimes(1);
  expect(jest.getTimerCount()).toBe(0);
});
