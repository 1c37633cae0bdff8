// What a definition looks like as a file.
import { hash } from 'node:crypto';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { stringify } from 'safe-stable-stringify';
import type { Definition } from './kinds.js';

const PLAIN_CODE = /^[a-z\d][a-z\d_-]{0,99}$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;
/** The time that a difference takes grows with the square of this. */
const DIFF_LINES = 4000;

const isPlain = (code: string): boolean => PLAIN_CODE.test(code) && !WINDOWS_DEVICE.test(code);

/** No two codes share a name, also where letter case makes no difference. */
export function fileNameOf(code: string): string {
  if (isPlain(code)) return `${code}.json`;
  const words = code
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d_]+/g) ?? ['code'];
  return `${words.join('-').slice(0, 60)}~${hash('sha256', code).slice(0, 12)}.json`;
}

export const isEscaped = (name: string): boolean => /~[\da-f]{12}$/i.test(name);

/** It holds the code only if its name cannot. */
export function textOf({ kind, code, content }: Definition): string {
  const value = isPlain(code) ? content : kind === 'workflows' ? { code, definition: content } : { code, ...content };
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** The same whatever the layout, the line ends and the order of keys. */
export const digestOf = ({ code, content }: Definition): string =>
  hash('sha256', stringify([code, content])).slice(0, 32);

export function differenceOf(file: string, before: Definition | undefined, after: Definition | undefined): string {
  const [from, to] = [before ? `tenant/${file}` : '/dev/null', after ? `files/${file}` : '/dev/null'];
  const [old, fresh] = [before ? textOf(before) : '', after ? textOf(after) : ''];
  const options = { context: 3, maxEditLength: DIFF_LINES, headerOptions: FILE_HEADERS_ONLY };
  return (
    createTwoFilesPatch(from, to, old, fresh, undefined, undefined, options) ??
    `--- ${from}\n+++ ${to}\nMore than ${DIFF_LINES} lines differ\n`
  );
}
