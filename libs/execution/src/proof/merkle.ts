// The Merkle tree of RFC 9162, section 2.1, with SHA-256. Hashes are hexadecimal. Sizes may pass 32 bits, so nothing shifts.
import { hash } from 'node:crypto';
import type { StreamHead } from '../contract/index.js';

export const hashOfEntry = (entry: string): string => hash('sha256', `\0${entry}`, 'hex');

export const leafHash = ({ stream, seq, hash }: StreamHead): string => hashOfEntry(JSON.stringify([stream, seq, hash]));

const parentOf = (left: string, right: string): string =>
  hash('sha256', Buffer.from(`01${left}${right}`, 'hex'), 'hex');

/** The leaves from `start` up to, and without, `end`. */
export type Span = readonly [start: number, end: number];

/** The full subtree of 2^level leaves that ends with the leaf `last`. Once it exists it never changes. */
export interface Subtree {
  last: number;
  level: number;
}

/** The level of the largest full subtree that has at most this many leaves. */
const levelWithin = (leaves: number): number => leaves.toString(2).length - 1;
const middleOf = ([start, end]: Span): number => start + 2 ** levelWithin(end - start - 1);

/** The full subtrees that make up a node of the tree, from left to right. */
export function subtreesOf([start, end]: Span): Subtree[] {
  if (start >= end) return [];
  const level = levelWithin(end - start);
  const next = start + 2 ** level;
  return [{ last: next - 1, level }, ...subtreesOf([next, end])];
}

/** The hash of a node, from those of its full subtrees. */
export const joined = (hashes: readonly string[]): string =>
  hashes.length === 0 ? hash('sha256', '', 'hex') : hashes.reduceRight((right, left) => parentOf(left, right));

/** The nodes whose hashes prove a leaf to be in a tree, from the leaf upwards. */
export function inclusionSpans(position: number, size: number, start = 0): Span[] {
  if (size - start <= 1) return [];
  const middle = middleOf([start, size]);
  return position < middle
    ? [...inclusionSpans(position, middle, start), [middle, size]]
    : [...inclusionSpans(position, size, middle), [start, middle]];
}

/** The nodes whose hashes prove a tree of `size` to extend that of `from`, where 0 < from <= size. */
export function consistencySpans(from: number, size: number, start = 0): Span[] {
  if (from === size) return start === 0 ? [] : [[start, size]];
  const middle = middleOf([start, size]);
  return from <= middle
    ? [...consistencySpans(from, middle, start), [middle, size]]
    : [...consistencySpans(from, size, middle), [start, middle]];
}

export interface Tree {
  size: number;
  root: string;
}

export function isIncluded(leaf: string, position: number, path: readonly string[], { size, root }: Tree): boolean {
  const spans = inclusionSpans(position, size);
  if (position < 0 || position >= size || spans.length !== path.length) return false;
  const climb = (below: string, [start]: Span, index: number): string =>
    start > position ? parentOf(below, path[index] ?? '') : parentOf(path[index] ?? '', below);
  return spans.reduce(climb, leaf) === root;
}

/** The right edge of a tree, which is all that it takes to add leaves and to give the root. */
export class Frontier {
  constructor(
    public size = 0,
    private readonly edge: string[] = [],
  ) {}

  /** Gives the hashes of the full subtrees that end with this leaf, lowest first. */
  append(leaf: string): string[] {
    const completed = [leaf];
    let top = leaf;
    for (let rest = ++this.size; rest % 2 === 0; rest /= 2) {
      top = parentOf(this.edge.pop() ?? '', top);
      completed.push(top);
    }
    this.edge.push(top);
    return completed;
  }

  get root(): string {
    return joined(this.edge);
  }
}
