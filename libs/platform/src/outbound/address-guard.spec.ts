import { mayConnect, parseAllowedHost } from './address-guard.js';

const listing = (...entries: string[]) => entries.map((entry) => parseAllowedHost(entry)!);

// A pure function: nothing here opens a connection.
it.each([
  '127.0.0.1',
  '127.9.9.9',
  '0.0.0.0',
  '10.1.2.3',
  '172.16.0.1',
  '192.168.1.1',
  '169.254.1.1',
  '100.64.0.1',
  '224.0.0.1',
  '255.255.255.255',
  '::1',
  '::',
  'fe80::1',
  'fd00::1',
  '::ffff:10.0.0.1',
  '::ffff:7f00:1',
  '::7f00:1',
  '64:ff9b::a00:1',
  '2002:a00:1::',
])('refuses %s by default', (address) => {
  expect(mayConnect([], 'name.example', address, 80)).toBe(false);
});

it.each(['93.184.216.34', '172.32.0.1', '2606:2800:220:1::1'])('lets the public address %s pass', (address) => {
  expect(mayConnect([], 'name.example', address, 443)).toBe(true);
});

it('lets a listed name or address pass, on the listed port or on any', () => {
  const allowed = listing('CRM.internal:8080', '10.0.0.7', '[::1]:80', 'fd00::0:1');
  expect(mayConnect(allowed, 'crm.internal', '10.0.0.5', 8080)).toBe(true);
  expect(mayConnect(allowed, 'crm.internal', '10.0.0.5', 22)).toBe(false);
  expect(mayConnect(allowed, 'alias.example', '10.0.0.5', 8080)).toBe(false);
  expect(mayConnect(allowed, 'alias.example', '10.0.0.7', 22)).toBe(true);
  expect([80, 81].map((port) => mayConnect(allowed, '::1', '::1', port))).toEqual([true, false]);
  expect(mayConnect(allowed, 'fd00::1', 'fd00::1', 1)).toBe(true);
});

it.each(['http://crm.internal', '10.0.0.0/8', '*.internal', 'crm:port', 'crm:70000'])(
  'does not take %s for a host',
  (entry) => {
    expect(parseAllowedHost(entry)).toBeUndefined();
  },
);
