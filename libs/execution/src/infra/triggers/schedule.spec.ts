import { occurrenceAfter, requireSound } from './schedule.js';

function times(cron: string, from: string, count: number) {
  let at = new Date(from);
  return Array.from({ length: count }, () => {
    at = occurrenceAfter({ cron, timeZone: 'Europe/Berlin' }, at)!;
    return at.toISOString().slice(5, 16);
  });
}

it('runs a set time once on the days when clocks change, and an interval by the hours that pass', () => {
  // Berlin skips 02:00 to 03:00 at 01:00 UTC on 28 March 2027, and has that hour twice on 31 October.
  expect(times('30 2,14 * * *', '2027-03-27T20:00Z', 3)).toEqual(['03-28T01:00', '03-28T12:30', '03-29T00:30']);
  expect(times('30 2,14 * * *', '2027-10-30T20:00Z', 3)).toEqual(['10-31T00:30', '10-31T13:30', '11-01T01:30']);
  expect(times('30 2 * * *', '2027-10-31T01:10Z', 1)).toEqual(['11-01T01:30']);
  expect(times('30 * * * *', '2027-03-28T00:00Z', 3)).toEqual(['03-28T00:30', '03-28T01:30', '03-28T02:30']);
  expect(times('30 * * * *', '2027-10-31T00:00Z', 3)).toEqual(['10-31T00:30', '10-31T01:30', '10-31T02:30']);
});

it('reads names, and takes a day that matches either of the two day fields', () => {
  expect(times('@daily', '2027-01-01T12:00Z', 1)).toEqual(['01-01T23:00']);
  expect(times(' 0  9 1 * fri\n', '2027-01-28T00:00Z', 3)).toEqual(['01-29T08:00', '02-01T08:00', '02-05T08:00']);
  expect(times('0 9 L feb *', '2027-01-28T00:00Z', 2)).toEqual(['02-28T08:00', '02-29T08:00']);
});

it.each([
  ['* * * * * *', null, 'bad-cron'],
  ['61 * * * *', null, 'bad-cron'],
  ['*/0 * * * *', null, 'bad-cron'],
  ['2030-01-01T00:00:00', null, 'bad-cron'],
  ['@reboot', null, 'bad-cron'],
  ['', null, 'bad-cron'],
  ['0 0 30 2 *', null, 'never-fires'],
  ['@daily', 'Mars/Olympus', 'unknown-time-zone'],
  ['@daily', '', 'unknown-time-zone'],
])('refuses "%s" in %s as %s', (cron, timeZone, code) => {
  expect(() => requireSound({ cron, timeZone }, new Date('2027-01-01'))).toThrow(
    expect.objectContaining({ findings: [expect.objectContaining({ code })] }),
  );
});
