import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse as parseEnvFile } from 'dotenv';
import { tryLock } from 'fs-native-extensions';
import { messageOf } from '#kernel';
import { StartupError, type Environment, type Settings } from './settings.js';

const KEYS_FILE = 'keys.env';
const DATABASE_FOLDER = 'database';

export const newKey = (): string => randomBytes(32).toString('base64url');

/** A key that was written into the file by hand may hold a "#", which would begin a comment. */
function quoted(value: string): string {
  const quote = /^[\w+/=-]+$/.test(value) ? '' : (["'", '`'].find((mark) => !value.includes(mark)) ?? '"');
  return quote + value + quote;
}

/** The folder of the embedded database and its keys. One process holds it at a time. */
export class DataDirectory {
  private constructor(
    readonly path: string,
    private readonly lock: number,
  ) {}

  /** The lock is the operating system's, so it ends with the process, however that ends. */
  static open(folder: string, adviceIfHeld = ''): DataDirectory {
    const path = resolve(folder);
    let lock: number;
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      lock = openSync(join(path, 'lock'), 'a', 0o600);
    } catch (error) {
      throw new StartupError(`RUNLEDGER_DATA_DIR: ${messageOf(error)}`);
    }
    if (!tryLock(lock)) {
      closeSync(lock);
      throw new StartupError(
        `RUNLEDGER_DATA_DIR: the data folder ${path} is in use by another Runledger process${adviceIfHeld}`,
      );
    }
    return new DataDirectory(path, lock);
  }

  /** For a command that would otherwise make an empty database, and succeed on that. */
  static requireDatabase(folder: string): void {
    if (!existsSync(resolve(folder, DATABASE_FOLDER)))
      throw new StartupError(`RUNLEDGER_DATA_DIR: ${resolve(folder)} holds no database`);
  }

  /** Needs no lock, so it works beside a running server. */
  static storedKeys(folder: string): Record<string, string> {
    const file = resolve(folder, KEYS_FILE);
    return existsSync(file) ? parseEnvFile(readFileSync(file)) : {};
  }

  get databasePath(): string {
    return join(this.path, DATABASE_FOLDER);
  }

  /** The keys from the environment, else from the folder. They are generated only while there is no data. */
  keys(env: Environment): Settings['keys'] {
    const stored = DataDirectory.storedKeys(this.path);
    const find = (name: 'RUNLEDGER_OPERATOR_KEY' | 'RUNLEDGER_SECRET_KEY'): string => {
      const known = env[name] ?? stored[name];
      if (known) return known;
      if (existsSync(this.databasePath)) {
        throw new StartupError(`${name}: ${this.path} holds data, but the key is neither set nor in its ${KEYS_FILE}`);
      }
      const generated = (stored[name] = newKey());
      this.storeKeys(stored);
      return generated;
    };
    const previous = stored.RUNLEDGER_PREVIOUS_SECRET_KEY;
    return { secret: find('RUNLEDGER_SECRET_KEY'), operator: find('RUNLEDGER_OPERATOR_KEY'), previous };
  }

  /** One that is undefined is left out. */
  storeKeys(keys: Record<string, string | undefined>, file = KEYS_FILE): void {
    const lines = Object.entries(keys).map(([setting, value]) => (value ? `${setting}=${quoted(value)}\n` : ''));
    this.write(file, lines.join(''));
  }

  read(name: string): string | undefined {
    const file = join(this.path, name);
    return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  }

  /** Replaces a file whole or not at all, readable by its owner only. */
  write(name: string, text: string): void {
    const file = join(this.path, name);
    writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }

  close(): void {
    closeSync(this.lock);
  }
}
