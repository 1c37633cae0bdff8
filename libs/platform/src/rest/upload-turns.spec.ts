import { setImmediate as settled } from 'node:timers/promises';
import { LIMITS } from '#kernel';
import { UploadTurns } from './upload-turns.js';

it("holds back a tenant's fourth upload and a process's seventh large one, and no other", async () => {
  const turns = new UploadTurns();
  const inside = new Map<string, () => void>();
  for (const name of ['a1', 'a2', 'a3', 'a4', 'b1', 'b2', 'b3', 'c1', 'c2']) {
    const bytes = name === 'a4' || name === 'c2' ? LIMITS.bodyBytes : LIMITS.fileBytes;
    void turns.take(name[0]!, bytes).then((leave) => inside.set(name, leave));
  }
  await settled();
  expect([...inside.keys()].sort()).toEqual(['a1', 'a2', 'a3', 'b1', 'b2', 'b3', 'c2']);
  inside.get('b1')!();
  await settled();
  expect([inside.has('c1'), inside.has('a4')]).toEqual([true, false]);
  inside.get('a1')!();
  await settled();
  expect(inside.has('a4')).toBe(true);
});
