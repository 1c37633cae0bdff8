import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { messageOf, parseJson, utf8Text } from '#kernel';
import { CommandError, type ApiClient } from '../api-client.js';
import { findingLine, print, printAside, printJson, type FileFinding } from '../terminal.js';
import { digestOf, fileNameOf, textOf } from './file-form.js';
import { onDisk, readFolder, type Filed } from './folder.js';
import type { Definition } from './kinds.js';
import { Tenant } from './tenant.js';

/** The files that `pull` wrote, each with the digest of what it held. It replaces or removes no other. */
const RECORD = '.runledger-pull.json';
const Digests = z.record(z.string(), z.string());

function readRecord(path: string): Map<string, string> {
  try {
    const text = existsSync(path) ? utf8Text(readFileSync(path), 'It') : '{}';
    return new Map(Object.entries(Digests.parse(parseJson(text, 'It'))));
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'It is not what pull writes' : messageOf(error);
    throw new CommandError(`${path}: ${cause}. Restore it, or remove it and pull again`);
  }
}

/** Whole or not at all, and in a link's place, not its target's. */
function write(path: string, text: string): void {
  const draft = join(dirname(path), `.runledger-${process.pid}.tmp`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text, { flag: 'wx' });
  renameSync(draft, path);
}

class Pull {
  readonly written: string[] = [];
  readonly removed: string[] = [];
  readonly conflicts: FileFinding[] = [];
  unchanged = 0;
  private readonly record: Map<string, string>;

  constructor(private readonly root: string) {
    this.record = readRecord(join(root, RECORD));
  }

  take(stored: Definition, filed: Filed | undefined): void {
    const file = filed?.file ?? `${stored.kind}/${fileNameOf(stored.code)}`;
    const digest = digestOf(stored);
    if (filed && digestOf(filed) === digest) {
      this.unchanged++;
      if (this.record.has(file) || this.holds(file, textOf(stored))) this.record.set(file, digest);
    } else if (filed ? this.owns(filed) : !this.exists(file)) {
      write(join(this.root, file), textOf(stored));
      this.record.set(file, digest);
      this.written.push(file);
    } else {
      this.leave(file, 'It differs from what the tenant has');
    }
  }

  /** For a file whose definition the tenant does not have. */
  drop(filed: Filed): void {
    if (this.owns(filed)) {
      rmSync(join(this.root, filed.file));
      this.removed.push(filed.file);
    } else if (this.record.has(filed.file)) {
      this.leave(filed.file, 'The tenant no longer has it');
    }
  }

  saveRecord(): void {
    const entries = [...this.record].filter(([file]) => this.exists(file)).sort(([a], [b]) => (a < b ? -1 : 1));
    const text = `${JSON.stringify(Object.fromEntries(entries), null, 2)}\n`;
    if (!this.holds(RECORD, text)) write(join(this.root, RECORD), text);
  }

  private owns(filed: Filed): boolean {
    return this.record.get(filed.file) === digestOf(filed);
  }

  private exists(file: string): boolean {
    return lstatSync(join(this.root, file), { throwIfNoEntry: false }) !== undefined;
  }

  private holds(file: string, text: string): boolean {
    return this.exists(file) && readFileSync(join(this.root, file), 'utf8').replaceAll('\r\n', '\n') === text;
  }

  private leave(file: string, cause: string): void {
    const why = this.record.has(file) ? 'it was changed since the last pull' : 'pull did not write it';
    const message = `${cause}, and stays as it is since ${why}. Apply it, or remove it and pull again`;
    this.conflicts.push({ file, code: 'conflict', message });
  }
}

export async function pull(api: ApiClient, root: string, { json }: { json?: boolean }): Promise<number> {
  const stored = await new Tenant(api).definitions();
  onDisk(() => mkdirSync(root, { recursive: true }));
  const { definitions, errors } = readFolder(root);
  const job = new Pull(root);
  onDisk(() => {
    try {
      for (const [key, filed] of definitions) if (!stored.has(key)) job.drop(filed);
      for (const [key, definition] of stored) job.take(definition, definitions.get(key));
    } finally {
      job.saveRecord();
    }
  });

  const { written, removed, unchanged, conflicts } = job;
  const faults = [...errors, ...conflicts];
  if (json) {
    printJson({ written, removed, unchanged, errors: faults });
  } else {
    for (const file of written) print(`wrote ${file}`);
    for (const file of removed) print(`removed ${file}`);
    for (const fault of faults) printAside(findingLine(fault, 'error'));
    print(`${written.length} written, ${removed.length} removed, ${unchanged} unchanged`);
  }
  return faults.length > 0 ? 1 : 0;
}
