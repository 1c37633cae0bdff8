import { hash } from 'node:crypto';
import type { Dirent } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { formatOf, KNOWN_EXTENSIONS } from '#contract/retrieval';
import { Code, LIMITS, messageOf } from '#kernel';
import { CommandError } from '../api-client.js';
import type { Note } from './report.js';

const HASH_LENGTH = 16;

export interface SourceFile {
  /** Within the folder, with forward slashes, and in one Unicode form on every system. */
  path: string;
  location: string;
  size: number;
}

export interface Folder {
  root: string;
  /** Set when one file was named: the rest of its folder was not looked at. */
  only?: string;
  files: SourceFile[];
  /** Files, and whole folders, that are there but are not read. */
  skipped: Note[];
}

function reasonToPass(entry: Dirent): Pick<Note, 'code' | 'message'> | undefined {
  // Word keeps a `~$` file beside an open document.
  if (/^(\.|~\$|__MACOSX$)/.test(entry.name)) return { code: 'hidden', message: 'Hidden' };
  // It may lead to what was never meant for these readers.
  if (entry.isSymbolicLink()) return { code: 'link', message: 'A symbolic link, which is not followed' };
  if (entry.isDirectory()) return undefined;
  if (!entry.isFile()) return { code: 'not-a-file', message: 'Not a regular file' };
  return formatOf(entry.name) ? undefined : { code: 'unknown-type', message: 'Not a type that is read' };
}

async function walk(folder: Folder, location: string, prefix: string): Promise<void> {
  const entries = await readdir(location, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const [path, within] = [prefix + entry.name.normalize(), join(location, entry.name)];
    const reason = reasonToPass(entry);
    try {
      if (reason) folder.skipped.push({ path, ...reason });
      else if (entry.isDirectory()) await walk(folder, within, `${path}/`);
      else folder.files.push({ path, location: within, size: (await stat(within)).size });
    } catch (error) {
      // Node has replaced the bytes that are not UTF-8, and then finds nothing of that name.
      const message = entry.name.includes('\ufffd') ? 'Its name is not UTF-8; rename it' : messageOf(error);
      folder.skipped.push({ path, code: 'unreadable', message });
    }
  }
}

async function look(given: string): Promise<Folder> {
  const found = await stat(given);
  if (found.isDirectory()) {
    const folder: Folder = { root: await realpath(given), files: [], skipped: [] };
    await walk(folder, folder.root, '');
    return folder;
  }
  const path = basename(given).normalize();
  if (!found.isFile()) throw new Error('it is not a regular file');
  if (!formatOf(path)) throw new Error(`its name must end in one of ${KNOWN_EXTENSIONS}`);
  const root = await realpath(dirname(resolve(given)));
  return { root, only: path, files: [{ path, location: given, size: found.size }], skipped: [] };
}

export function survey(given: string): Promise<Folder> {
  return look(given).catch((error: unknown) => {
    throw new CommandError(`Cannot read "${given}": ${messageOf(error)}`);
  });
}

/** The collection's last name and the file's path. One that is no valid code is cut, and told apart by a hash. */
export function codeFor(collection: string, path: string): string {
  const code = `${collection.split(/[\\/]/).findLast(Boolean) ?? ''}/${path}`;
  if (Code.safeParse(code).success) return code;
  const start = code.slice(0, LIMITS.nameLength - HASH_LENGTH - 1).toWellFormed();
  return `${start.replace(/\p{Cc}/gu, '_').trimStart()}~${hash('sha256', code, 'hex').slice(0, HASH_LENGTH)}`;
}
