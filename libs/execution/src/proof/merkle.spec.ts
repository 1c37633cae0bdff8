import { createHash } from 'node:crypto';
import { consistencySpans, Frontier, hashOfEntry, inclusionSpans, isIncluded, joined, subtreesOf } from './merkle.js';

const sha256 = (...parts: Buffer[]) => createHash('sha256').update(Buffer.concat(parts)).digest();
const split = (n: number) => 2 ** Math.ceil(Math.log2(n) - 1);

// MTH, PATH and SUBPROOF, as RFC 9162 defines them in sections 2.1.1, 2.1.3.1 and 2.1.4.1.
function mth(entries: string[]): Buffer {
  if (entries.length === 0) return sha256();
  if (entries.length === 1) return sha256(Buffer.of(0), Buffer.from(entries[0]));
  const k = split(entries.length);
  return sha256(Buffer.of(1), mth(entries.slice(0, k)), mth(entries.slice(k)));
}
function path(m: number, entries: string[]): Buffer[] {
  if (entries.length === 1) return [];
  const k = split(entries.length);
  const [left, right] = [entries.slice(0, k), entries.slice(k)];
  return m < k ? [...path(m, left), mth(right)] : [...path(m - k, right), mth(left)];
}
function subproof(m: number, entries: string[], whole: boolean): Buffer[] {
  if (m === entries.length) return whole ? [] : [mth(entries)];
  const k = split(entries.length);
  const [left, right] = [entries.slice(0, k), entries.slice(k)];
  return m <= k ? [...subproof(m, left, whole), mth(right)] : [...subproof(m - k, right, false), mth(left)];
}

const hex = (hash: Buffer) => hash.toString('hex');
const ENTRIES = Array.from({ length: 34 }, (_, n) => `entry ${n}`);
const SIZES = ENTRIES.map((_, n) => n + 1);
const grown = new Frontier();
const stored = ENTRIES.map((entry) => grown.append(hashOfEntry(entry)));
const hashesOf = (span) => subtreesOf(span).map(({ last, level }) => stored[last][level]);
const proof = (spans) => spans.map((span) => joined(hashesOf(span)));

it('gives the roots of the RFC, also when it goes on from stored nodes', () => {
  expect(new Frontier().root).toBe(hex(mth([])));
  for (const size of SIZES) {
    const tree = new Frontier(size - 1, hashesOf([0, size - 1]));
    expect(tree.append(hashOfEntry(ENTRIES[size - 1]))).toEqual(stored[size - 1]);
    expect(tree.root).toBe(hex(mth(ENTRIES.slice(0, size))));
  }
});

it('gives the inclusion and consistency proofs of the RFC', () => {
  for (const size of SIZES) {
    const entries = ENTRIES.slice(0, size);
    for (let m = 0; m < size; m++) {
      expect(proof(inclusionSpans(m, size))).toEqual(path(m, entries).map(hex));
      expect(proof(consistencySpans(m + 1, size))).toEqual(subproof(m + 1, entries, true).map(hex));
    }
  }
});

it('accepts an inclusion proof only for its own leaf, place and length', () => {
  for (const size of [1, 2, 7, 8, 13]) {
    const entries = ENTRIES.slice(0, size);
    const tree = { size, root: hex(mth(entries)) };
    for (const [m, entry] of entries.entries()) {
      const [leaf, hashes] = [hashOfEntry(entry), path(m, entries).map(hex)];
      expect([-1, 0, ...SIZES].filter((place) => isIncluded(leaf, place, hashes, tree))).toEqual([m]);
      expect(isIncluded(hashOfEntry('other'), m, hashes, tree)).toBe(false);
      expect(isIncluded(leaf, m, [...hashes, leaf], tree)).toBe(false);
    }
  }
});

it('reads at most two nodes for each level, also past 32 bits', () => {
  const size = 2 ** 40 - 1;
  for (const place of [1, 12_345, 2 ** 39 + 7, size - 1]) {
    expect(inclusionSpans(place, size).flatMap(subtreesOf).length).toBeLessThanOrEqual(80);
    expect(consistencySpans(place, size).flatMap(subtreesOf).length).toBeLessThanOrEqual(80);
  }
});
