import { headerOf, Sealer } from './sealer.js';

const [OLD, NEW] = ['o'.repeat(32), 'n'.repeat(32)];
const PLACE = ['secret', 'tenant', 'code'];

it('opens a value only for its own place, whatever its header claims', async () => {
  const sealer = new Sealer([OLD]);
  const sealed = await sealer.seal(PLACE, 'value');
  const place = ['secret', 'another', 'code'];
  const header = { alg: 'dir', enc: 'A256GCM', ...headerOf(sealed), place };
  const relabelled = sealed.replace(/^[^.]+/, Buffer.from(JSON.stringify(header)).toString('base64url'));
  expect(await sealer.open(PLACE, sealed)).toBe('value');
  await expect(sealer.open(place, sealed)).rejects.toThrow('another place');
  await expect(sealer.open(place, relabelled)).rejects.toThrow('decryption operation failed');
  expect([await sealer.handTo(sealer, relabelled), await sealer.handTo(sealer, '')]).toEqual([undefined, undefined]);
});

it('opens with either key of a rotation, and seals with the first', async () => {
  const [before, during, after] = [new Sealer([OLD]), new Sealer([NEW, OLD]), new Sealer([NEW])];
  const sealed = await before.seal(PLACE, 'value');
  await expect(after.open(PLACE, sealed)).rejects.toThrow('another RUNLEDGER_SECRET_KEY');
  expect(await after.open(PLACE, (await during.handTo(during, sealed))!)).toBe('value');
});
