import { cleanUpLater } from '../../../../test/support/cleanup.js';
import { StandIn } from '../../../../test/support/stand-in.js';
import { OutboundClient } from './outbound-client.js';

it('asks whether it may send once it has a connection, and sends nothing if not', async () => {
  const target = await StandIn.start();
  const client = new OutboundClient({
    RUNLEDGER_ALLOWED_HOSTS: [{ host: '127.0.0.1', port: Number(new URL(target.url).port) }],
  });
  cleanUpLater(() => client.close());
  let allowed = true;
  const call = () =>
    client.request({
      url: new URL(target.url),
      method: 'POST',
      headers: {},
      credentials: {},
      timeoutMs: 100_000,
      signal: new AbortController().signal,
      maySend: () => allowed,
    });

  const connecting = call();
  allowed = false;
  await expect(connecting).rejects.toThrow('held back');
  allowed = true;
  expect((await call()).status).toBe(200);
  expect(target.requests).toHaveLength(1);
});
