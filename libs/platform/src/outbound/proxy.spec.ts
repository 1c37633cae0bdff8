import { X509Certificate } from 'node:crypto';
import { cleanUpLater } from '../../../../test/support/cleanup.js';
import { behindTls, caFile, portOf, startProxy, TLS } from '../../../../test/support/company.js';
import { answers, StandIn } from '../../../../test/support/stand-in.js';
import { parseEnvironment } from '../settings/settings.js';
import { Guard } from './guard.js';
import { OutboundClient } from './outbound-client.js';
import { proxyChoice, targetOf } from './proxy-choice.js';

const at = (url: string) => targetOf(new URL(url));

describe('the settings', () => {
  it.each([
    ['https://corp.example', false],
    ['https://a.b.CORP.example.', false],
    ['https://notcorp.example', true],
    ['https://a.star.example', false],
    ['https://port.example:8443', false],
    ['https://port.example', true],
    ['https://10.2.3.4', false],
    ['https://[fd00::1]', false],
    ['https://[::1]', false],
    ['https://127.0.0.1', true],
    ['https://127.0.0.1:4100', false],
    ['http://elsewhere.example', false],
  ])('say whether %s goes through the proxy', (url, proxied) => {
    const no_proxy = '.corp.example, *.star.example,port.example:8443 10.0.0.0/8,fd00::/8,::1,<local>';
    const choose = proxyChoice(parseEnvironment({ https_proxy: 'proxy:3128', HTTPS_PROXY: 'other:1', no_proxy }))!;
    expect(choose(at(url))).toEqual(proxied ? { origin: 'http://proxy:3128' } : undefined);
  });

  it.each(['socks5://ann:hunter2@proxy', 'http://ann:12#hunter2@proxy', 'http://ann:hunter2/@proxy'])(
    'refuse %s without quoting it',
    (HTTP_PROXY) => expect(() => parseEnvironment({ HTTP_PROXY })).toThrow(/^HTTP_PROXY: must be like(?!.*hunter2)/),
  );

  it('take a CA as Windows saves it, and name a file that holds none', () => {
    const trusted = (content) => parseEnvironment({ NODE_EXTRA_CA_CERTS: caFile(content) }).NODE_EXTRA_CA_CERTS!;
    for (const content of [`\uFEFFOurs\r\n${TLS.cert.replaceAll('\n', '\r\n')}`, new X509Certificate(TLS.cert).raw])
      expect(trusted(content).at(-1)!.trim()).toBe(TLS.cert);
    expect(trusted(TLS.cert).length).toBeGreaterThan(50);
    expect(() => trusted(TLS.key)).toThrow(/NODE_EXTRA_CA_CERTS: .* must hold certificates/);
  });
});

// With a made-up DNS: nothing here opens a connection.
it.each([
  ['https://public.example', 'public.example', 'public.example'],
  ['http://public.example', '93.184.216.34', 'public.example'],
  ['https://mixed.example', 'address-refused', 'address-refused'],
  ['https://unknown.example', 'connection-failed', 'unknown.example'],
  ['https://wiki', 'address-refused', 'address-refused'],
  ['https://wiki.internal.', 'address-refused', 'address-refused'],
  ['http://crm.internal', 'crm.internal', 'crm.internal'],
  ['http://crm.internal:22', 'address-refused', 'address-refused'],
])('the guard judges %s for a proxy, and for one that resolves', async (url, ...expected) => {
  const dns = { 'public.example': ['93.184.216.34'], 'mixed.example': ['93.184.216.34', '10.0.0.1'] };
  const resolve = async (host) => dns[host].map((address) => ({ address, family: 4 }));
  const judged = [false, true].map((resolves) =>
    new Guard([{ host: 'crm.internal', port: 80 }], resolves, resolve).proxied(at(url)).catch(({ code }) => code),
  );
  expect(await Promise.all(judged)).toEqual(expected);
});

describe('behind a proxy', () => {
  let target: StandIn;
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  let securePort: number;

  beforeAll(async () => {
    target = await StandIn.start();
    securePort = await behindTls(portOf(target));
    proxy = await startProxy({
      'api.example.test:443': securePort,
      'misnamed.test:443': securePort,
      'api.example.test:80': portOf(target),
      [target.host]: portOf(target),
    });
  });
  beforeEach(() => {
    proxy.asked.length = 0;
    target.will(answers('ok'));
  });

  async function get(url: string, variables = {}) {
    const client = new OutboundClient(
      parseEnvironment({
        HTTPS_PROXY: proxy.url,
        HTTP_PROXY: proxy.url,
        NODE_EXTRA_CA_CERTS: caFile(),
        RUNLEDGER_ALLOWED_HOSTS: 'api.example.test,misnamed.test,barred.example.test',
        ...variables,
      }),
    );
    cleanUpLater(() => client.close());
    const { signal } = new AbortController();
    return client
      .request({ url: new URL(url), method: 'GET', headers: {}, credentials: {}, timeoutMs: 100_000, signal })
      .then(
        ({ body }) => Buffer.from(body).toString(),
        ({ code, message }) => `${code}: ${message}`,
      );
  }

  it('tunnels TLS, forwards plain HTTP, and gives the login to the proxy alone', async () => {
    expect([await get('https://api.example.test/a?b'), await get('http://api.example.test/a?b')]).toEqual(['ok', 'ok']);
    expect(proxy.asked).toEqual(['CONNECT api.example.test:443', 'GET http://api.example.test/a?b']);
    expect(target.requests.map(({ url, headers }) => [url, headers.host, headers['proxy-authorization']])).toEqual(
      Array(2).fill(['/a?b', 'api.example.test', undefined]),
    );
  });

  it('speaks TLS to a proxy too', async () => {
    const url = proxy.url.replace('http:', 'https:').replace(/\d+$/, String(await behindTls(proxy.port)));
    for (const scheme of ['https', 'http'])
      expect(await get(`${scheme}://api.example.test`, { HTTPS_PROXY: url, HTTP_PROXY: url })).toBe('ok');
  });

  it("checks the target's certificate", async () => {
    expect(await get('https://api.example.test', { NODE_EXTRA_CA_CERTS: undefined })).toMatch(/self.signed/);
    expect(await get('https://misnamed.test')).toMatch(/altnames/);
    expect(target.requests).toEqual([]);
  });

  it('judges the target of a call and of a redirect before the proxy hears of it', async () => {
    expect(await get(target.url)).toMatch(/^address-refused/);
    target.will(answers('', 302, { location: `https://localhost:${securePort}` }));
    expect(await get('http://api.example.test')).toMatch(/^address-refused/);
    expect(proxy.asked).toEqual(['GET http://api.example.test/']);
  });

  it('gives the proxy the judged address for plain HTTP to a name that is not listed', async () => {
    const host = `localhost:${portOf(target)}`;
    expect(await get(`http://${host}`, { RUNLEDGER_ALLOWED_HOSTS: '127.0.0.1,::1' })).toBe('ok');
    expect([proxy.asked, target.requests[0].headers.host]).toEqual([[`CONNECT ${target.host}`], host]);
  });

  it('goes straight to what NO_PROXY names, with the CA and the guard', async () => {
    const [url, NO_PROXY] = [`https://127.0.0.1:${securePort}`, '127.0.0.0/8'];
    expect(await get(url, { NO_PROXY })).toMatch(/^address-refused/);
    expect(await get(url, { NO_PROXY, RUNLEDGER_ALLOWED_HOSTS: '127.0.0.1' })).toBe('ok');
    expect(proxy.asked).toEqual([]);
  });

  it("tells of the proxy's refusals without its login", async () => {
    const wrong = proxy.url.replace('ann', 'bob');
    for (const origin of ['https://api.example.test', 'http://api.example.test'])
      expect(await get(origin, { HTTPS_PROXY: wrong, HTTP_PROXY: wrong })).toBe(
        `connection-failed: The connection to ${origin} failed: the proxy wants a login, or refuses the one that it was given (status 407)`,
      );
    expect(await get('https://barred.example.test')).toMatch(
      /refuses a tunnel to barred.example.test:443 \(status 403\)$/,
    );
    expect(await get('https://api.example.test', { HTTPS_PROXY: target.url })).toMatch(
      /the proxy cannot be reached or broke off/,
    );
  });
});
