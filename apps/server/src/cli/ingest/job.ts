import type { LineDefaults } from '#contract/retrieval';
import { messageOf, RunledgerError } from '#kernel';
import { CommandError, type ApiClient } from '../api-client.js';
import { placeOf, type Note, type Report } from './report.js';
import type { Stored } from './stock.js';

const REQUESTS_AT_ONCE = 3;
/** These would be said of every file. */
const ABOUT_OPTIONS = new Set(['unauthenticated', 'forbidden', 'unknown-user', 'unknown-data-source']);

type Place = Pick<Note, 'path' | 'line'>;

/** Why one file was not loaded. What is no fault of that file is thrown on. */
function causeOf(error: unknown): Pick<Note, 'code' | 'message'> {
  if (error instanceof Error && 'syscall' in error) return { code: 'unreadable', message: messageOf(error) };
  const refusal = error instanceof RunledgerError ? error.toProblem() : undefined;
  const problem = error instanceof CommandError ? error.problem : refusal;
  const code = problem?.errors?.[0]?.code ?? problem?.code;
  if (!problem || !code || ABOUT_OPTIONS.has(code)) throw error;
  return { code, message: problem.detail };
}

export const documentPath = (code: string): string => `/v1/documents/${encodeURIComponent(code)}`;

/** One ingest: what it has met so far, and its requests that are under way. */
export class Job {
  /** The documents that have a file or a good line, whether or not the server took it. */
  readonly met = new Map<string, Place>();
  /** The documents that a bad line names. */
  readonly spared = new Set<string>();
  /** JSON Lines files of which some part could not be read, so that any of their documents may be in it. */
  readonly partlyRead = new Set<string>();
  private readonly running = new Set<Promise<void>>();
  private fatal?: { error: unknown };

  constructor(
    readonly api: ApiClient,
    readonly report: Report,
    readonly stock: ReadonlyMap<string, Stored>,
    readonly defaults: LineDefaults,
    private readonly takeOver: boolean,
    readonly advance: (bytes: number) => void,
  ) {}

  query(name: string): string {
    const { readers, type, tags, dataSource } = this.defaults;
    const query = new URLSearchParams({ name, collection: this.report.collection });
    query.set('readers', readers === 'everyone' ? readers : JSON.stringify(readers));
    for (const tag of tags) query.append('tags', tag);
    if (type) query.set('type', type);
    if (dataSource) query.set('dataSource', dataSource);
    if (this.takeOver) query.set('takeOver', 'true');
    return query.toString();
  }

  /** The first to give a code has it. */
  claim(code: string, place: Place): boolean {
    const first = this.met.get(code);
    if (first) this.skip({ ...place, code: 'duplicate', message: `${placeOf(first)} has the code "${code}" too` });
    else this.met.set(code, place);
    return !first;
  }

  skip({ path, line, code, message }: Note): void {
    const advice = code === 'other-collection' ? '; --take-over replaces it' : '';
    this.report.skipped.push({ path, line, code, message: message + advice });
  }

  fail(place: Place, error: unknown): void {
    this.skip({ ...place, ...causeOf(error) });
  }

  /** Waits for room and not for the task, so that reading keeps only just ahead of the server. */
  async start(task: () => Promise<void>): Promise<void> {
    while (this.running.size >= REQUESTS_AT_ONCE) await Promise.race(this.running);
    if (this.fatal) throw this.fatal.error;
    const running: Promise<void> = task()
      .catch((error: unknown) => void (this.fatal ??= { error }))
      .finally(() => this.running.delete(running));
    this.running.add(running);
  }

  async finish(): Promise<void> {
    await Promise.all(this.running);
    if (this.fatal) throw this.fatal.error;
  }
}
