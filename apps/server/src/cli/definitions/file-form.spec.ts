import fc from 'fast-check';
import { fileNameOf } from './file-form.js';

it('gives each code a name of its own that any file system takes', () => {
  const awkward = ['a', 'A', 'a.', 'a/b', 'a\\b', '../a', 'con', 'NUL', 'é', 'e\u0301', '日本', '-rf', 'x'.repeat(200)];
  const codes = new Set([
    ...awkward,
    ...fc.sample(fc.string({ unit: 'binary', minLength: 1 }), { seed: 1, numRuns: 500 }),
  ]);
  const names = [...codes].map(fileNameOf);
  expect(new Set(names).size).toBe(codes.size);
  expect(names.filter((name) => !/^(?!(con|nul)\.)[a-z\d_][a-z\d_~-]{0,99}\.json$/.test(name))).toEqual([]);
  expect(fileNameOf('reply-writer')).toBe('reply-writer.json');
});
