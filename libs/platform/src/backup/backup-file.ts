// A backup is JSON Lines in gzip: the manifest, each table's name followed by its rows, and the counts with a checksum.
import { createHash, randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { Code, messageOf } from '#kernel';
import { StartupError } from '../settings/settings.js';
import { BATCH_BYTES } from './table-rows.js';

export const FORMAT = { format: 'runledger-backup', version: 1 } as const;
export const TENANT_FORMAT = 'runledger-tenant' as const;
const MANIFEST_BYTES = 1024 * 1024;
/** The most that PostgreSQL takes as one `jsonb`, and far more than any row that Runledger writes. */
const ROW_BYTES = 255 * 1024 * 1024;
const NEWLINE = 10;

const Format = z.object({ format: z.literal([FORMAT.format, TENANT_FORMAT]), version: z.int() });
const Manifest = Format.extend({
  /** The moment of the snapshot. */
  takenAt: z.iso.datetime(),
  migrations: z.array(z.string()),
  keyCheck: z.string().nullable(),
  /** The columns of each, in the order of its rows' values. */
  tables: z.record(z.string(), z.array(z.string())),
  sequences: z.record(z.string(), z.string().regex(/^-?\d+$/)),
  /** Of a file that holds one tenant. The salt is its passphrase's. */
  tenant: z.object({ id: z.uuidv4().lowercase(), code: Code, salt: z.string() }).optional(),
});
export type Manifest = z.infer<typeof Manifest>;

/** `sha256` is of all the lines before it. */
const Totals = z.object({ rows: z.record(z.string(), z.int()), sha256: z.string() });
export type Totals = z.infer<typeof Totals>;
const Marker = z.union([z.object({ table: z.string() }), Totals]);

export interface Batch {
  table: string;
  lines: string[];
}

const isSystemError = (error: unknown): boolean => error instanceof Error && 'syscall' in error;

/** The file appears whole or not at all, readable by its owner alone. */
export async function writeBackupFile(
  path: string,
  manifest: Manifest,
  batches: AsyncIterable<Batch>,
): Promise<Totals> {
  if (existsSync(path)) throw new StartupError(`${path} exists already, and a backup replaces no file`);
  const totals: Totals = { rows: {}, sha256: '' };
  const checksum = createHash('sha256');
  const counted = (lines: string[]): string => {
    const text = `${lines.join('\n')}\n`;
    checksum.update(text);
    return text;
  };
  async function* content(): AsyncGenerator<string> {
    yield counted([JSON.stringify(manifest)]);
    let current: string | undefined;
    for await (const { table, lines } of batches) {
      if (table !== current) yield counted([JSON.stringify({ table })]);
      current = table;
      totals.rows[table] = (totals.rows[table] ?? 0) + lines.length;
      yield counted(lines);
    }
    totals.sha256 = checksum.digest('hex');
    yield `${JSON.stringify(totals)}\n`;
  }

  const partial = `${path}.${randomBytes(4).toString('hex')}.partial`;
  try {
    await pipeline(content(), createGzip(), createWriteStream(partial, { flags: 'wx', mode: 0o600, flush: true }));
    await rename(partial, path);
    return totals;
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw isSystemError(error) ? new StartupError(`${path} cannot be written: ${messageOf(error)}`) : error;
  }
}

/** Each with its line feed, as bytes, since those are what the checksum is of. */
async function* linesOf(path: string): AsyncGenerator<Buffer> {
  const unpacked = createGunzip();
  // A failure reaches the loop below, through the stream.
  pipeline(createReadStream(path), unpacked).catch(() => undefined);
  let [parts, size, limit] = [[] as Buffer[], 0, MANIFEST_BYTES];
  for await (const chunk of unpacked as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start) + 1) > 0; start = end) {
      yield Buffer.concat([...parts, chunk.subarray(start, end)]);
      [parts, size, limit] = [[], 0, ROW_BYTES];
    }
    parts.push(chunk.subarray(start));
    if ((size += chunk.length - start) > limit) throw new Error(`a line is longer than ${limit} bytes`);
  }
  if (size > 0) throw new Error('its last line is incomplete');
}

function parsed<S extends z.ZodType>(schema: S, line: Buffer, fault: string): z.output<S> {
  try {
    return schema.parse(JSON.parse(line.toString()));
  } catch {
    throw new Error(fault);
  }
}

function refusal(path: string, verdict: string, error: unknown): StartupError {
  if (error instanceof StartupError) return error;
  return new StartupError(`${path} ${isSystemError(error) ? 'cannot be read' : verdict}: ${messageOf(error)}`);
}

export async function readManifest(path: string, maker = 'runledger backup'): Promise<Manifest> {
  try {
    for await (const line of linesOf(path)) {
      const { version } = parsed(Format, line, 'it begins with no manifest');
      if (version > FORMAT.version)
        throw new StartupError(`${path} is of a later release of Runledger (format version ${version})`);
      return parsed(Manifest, line, 'its manifest is damaged');
    }
    throw new Error('it is empty');
  } catch (error) {
    throw refusal(path, `is not a whole file of \`${maker}\`, still in its gzip`, error);
  }
}

/** The file is known to be whole only once this has returned. */
export async function* readBatches(path: string): AsyncGenerator<Batch, Totals> {
  const checksum = createHash('sha256');
  const rows = new Map<string, number>();
  let totals: Totals | undefined;
  let [table, lines, size, number] = ['', [] as string[], 0, 0];
  try {
    for await (const line of linesOf(path)) {
      if (totals) throw new Error('something follows its checksum');
      const isRow = line[0] === '['.charCodeAt(0);
      if (lines.length > 0 && (!isRow || size >= BATCH_BYTES)) {
        rows.set(table, (rows.get(table) ?? 0) + lines.length);
        yield { table, lines };
        [lines, size] = [[], 0];
      }
      if (++number > 1 && !isRow) {
        const marker = parsed(Marker, line, `line ${number} is neither a row nor a table's name`);
        if ('table' in marker) table = marker.table;
        else totals = marker;
      } else if (isRow) {
        lines.push(line.toString('utf8', 0, line.length - 1));
        size += line.length;
      }
      if (!totals) checksum.update(line);
    }
    if (!totals) throw new Error('it ends before its checksum');
    if (totals.sha256 !== checksum.digest('hex')) throw new Error('it does not match its checksum');
    for (const name of [...rows.keys(), ...Object.keys(totals.rows)])
      if (rows.get(name) !== totals.rows[name]) throw new Error(`the count of ${name} is not that of its rows`);
    return totals;
  } catch (error) {
    throw refusal(path, 'is cut off or damaged', error);
  }
}

export async function checkBackupFile(path: string): Promise<Totals> {
  for (const batches = readBatches(path); ;) {
    const next = await batches.next();
    if (next.done) return next.value;
  }
}
