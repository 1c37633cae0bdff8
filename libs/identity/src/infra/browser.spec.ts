import ipaddr from 'ipaddr.js';
import { clientOf, foreignOrigin, ownAddress } from './browser.js';

const OWN = 'https://run.example';

it.each([
  ['192.0.2.1', '198.51.100.1', '192.0.2.1'],
  ['::ffff:10.0.0.1', '198.51.100.1, 192.0.2.1:5000, 10.0.0.2', '192.0.2.1'],
  ['10.0.0.1', '[2001:db8:0:1::9]:443', '2001:db8:0:1::/64'],
  ['10.0.0.1', '192.0.2.1, nonsense', '10.0.0.1'],
  ['10.0.0.1', undefined, '10.0.0.1'],
])('takes a request from %s, forwarded for %s, as from %s', (ip, forwarded, client) => {
  expect(clientOf({ ip, headers: { 'x-forwarded-for': forwarded } }, [ipaddr.parseCIDR('10.0.0.0/8')])).toBe(client);
});

it.each([
  [OWN, 'inner:4100', false],
  ['http://localhost:4100', 'localhost:4100', false],
  ['http://run.example', 'run.example', true],
  ['https://run.example:8443', 'run.example', true],
  ['null', 'run.example', true],
])('judges the origin %s, sent to %s, as foreign: %s', (origin, host, foreign) => {
  expect(foreignOrigin({ origin, host }, OWN)).toBe(foreign ? origin : undefined);
});

it.each(['//a.example', '/\\a.example', '/\t/a.example', 'https://a.example', 'javascript:1', ''])(
  'does not return to %j',
  (path) => {
    expect(ownAddress(path, OWN)).toBeUndefined();
  },
);

it('keeps a path that would be another site once it is tidied', () => {
  expect(ownAddress('/.//a.example', OWN)).toBe(`${OWN}//a.example`);
});
