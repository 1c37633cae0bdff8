import { hostRefusal, putAllowedHosts } from './hosts.js';

const listed = (...hosts: string[]) => putAllowedHosts.input.safeParse({ hosts }).data?.hosts;

it('spells entries as URLs do', () => {
  expect(
    listed(' API.Example.com. ', 'api.example.com', '*.Bücher.example:0443', '[2001:DB8:0::1]:80', '0x7f.1'),
  ).toEqual(['api.example.com', '*.xn--bcher-kva.example:443', '[2001:db8::1]:80', '127.0.0.1']);
});

it.each([
  '',
  '*',
  '*.',
  '.a.example',
  'a.*.example',
  'https://a.example',
  'a.example/x',
  'a:0',
  'a:70000',
  '*.10.0.0.1',
  'a,b',
])('refuses the entry "%s"', (entry) => expect(listed(entry)).toBeUndefined());

it.each([
  ['https://API.example.com./x', true],
  ['http://api.example.com:81', true],
  ['https://x.api.example.com', false],
  ['https://a.b.bücher.example', true],
  ['https://bücher.example', false],
  ['https://notxn--bcher-kva.example', false],
  ['https://one.example', true],
  ['http://one.example', false],
  ['http://[2001:db8:0::1]:9', true],
])('judges %s', (url, passes) => {
  const hosts = listed('api.example.com', '*.bücher.example', 'one.example:443', '[2001:db8::1]')!;
  expect(hostRefusal(hosts, new URL(url)) === undefined).toBe(passes);
});
