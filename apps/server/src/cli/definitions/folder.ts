import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import { ByCode, isObject, messageOf, parseJson, parseOrRefuse, RunledgerError, utf8Text } from '#kernel';
import { CommandError } from '../api-client.js';
import type { FileFinding } from '../terminal.js';
import { isEscaped } from './file-form.js';
import { isWrapped, keyOf, KINDS, NOUNS, read, type Definition, type Kind, type Reading } from './kinds.js';

/** More than a request takes, since a file is indented. */
const FILE_BYTES = 64 * 1024 * 1024;

export type Filed = Definition & Reading & { file: string };

export interface Folder {
  /** By `keyOf`. */
  definitions: Map<string, Filed>;
  /** Their `file` is relative to the folder, with slashes. */
  errors: FileFinding[];
  warnings: FileFinding[];
}

export function onDisk<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) throw new CommandError(messageOf(error));
    throw error;
  }
}

function readOne(root: string, file: string, kind: Kind): Filed {
  const path = join(root, file);
  if (statSync(path).size > FILE_BYTES)
    throw new RunledgerError('too-large', `The file is larger than ${FILE_BYTES} bytes`);
  const text = utf8Text(readFileSync(path), 'The file');
  if (!text.trim()) throw new RunledgerError('malformed', 'The file is empty');
  const isXml = kind === 'workflows' && text.trimStart().startsWith('<');
  const value = isXml ? text : parseJson(text, 'The file');

  const { name } = parse(file);
  const written = isObject(value) && (kind !== 'workflows' || isWrapped(value)) ? value.code : undefined;
  if (written === undefined && isEscaped(name))
    throw new RunledgerError('malformed', 'The file has lost its "code", which its name only abbreviates');
  // macOS may store a name's accents apart from their letters.
  const { code } = parseOrRefuse(ByCode, { code: written ?? name.normalize() });
  return { kind, code, file, ...read(kind, code, value) };
}

const visibleIn = (path: string): string[] =>
  readdirSync(path)
    .filter((name) => !name.startsWith('.'))
    .sort();

function take(folder: Folder, root: string, file: string, kind: Kind): void {
  if (!/\.(json|xml)$/i.test(file) || !statSync(join(root, file)).isFile()) {
    const message = 'It is passed over, as it is no .json or .xml file';
    if (!/\.(md|txt)$/i.test(file)) folder.warnings.push({ file, code: 'passed-over', message });
    return;
  }
  try {
    const filed = readOne(root, file, kind);
    const other = folder.definitions.get(keyOf(filed));
    if (other) throw new RunledgerError('conflict', `${other.file} defines the ${NOUNS[kind]} "${filed.code}" too`);
    folder.definitions.set(keyOf(filed), filed);
  } catch (error) {
    if (!(error instanceof RunledgerError)) throw error;
    for (const finding of error.findings ?? [{ code: error.code, message: error.message }])
      folder.errors.push({ ...finding, file });
  }
}

export function readFolder(root: string): Folder {
  const folder: Folder = { definitions: new Map(), errors: [], warnings: [] };
  onDisk(() => {
    const names = visibleIn(root);
    for (const kind of KINDS) {
      for (const part of names.filter((name) => name.toLowerCase() === kind))
        for (const name of visibleIn(join(root, part))) take(folder, root, `${part}/${name}`, kind);
    }
  });
  return folder;
}
