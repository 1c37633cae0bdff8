import type { Checkpoint, SigningKey } from '#contract/identity';
import { DocumentStored } from '#contract/retrieval';
import {
  EMPTY_HEAD,
  erasedPayloadsIn,
  findChainFault,
  PAYLOADS_ERASED,
  RUN_ERASED,
  type EventRow,
} from '#platform/chain';
import { CHECKPOINT_STREAM, type Leaf, type LedgerEvent, type StreamHead } from '../contract/index.js';
import { Frontier, leafHash } from './merkle.js';
import { findLeafFault } from './run-verdict.js';
import { descendsFrom, hasValidSignature, isUnbrokenLine } from './signatures.js';

export interface AuditFinding {
  code:
    | 'log-shorter'
    | 'log-rewritten'
    | 'log-damaged'
    | 'wrong-signer'
    | 'stream-deleted'
    | 'event-changed'
    | 'tail-cut'
    | 'chain-rewritten'
    | 'not-logged';
  message: string;
  stream?: string;
  seq?: number;
}

/** An event that explains why payloads before it are gone. */
export type Erasure = Pick<LedgerEvent, 'stream' | 'seq' | 'at' | 'actor'>;

export interface AuditReport {
  passed: boolean;
  kept: Checkpoint | null;
  checkpoint: Checkpoint | null;
  streams: number;
  events: number;
  /** Documents' payloads that the server kept from an auditor. That they match their digests is its word. */
  withheld: number;
  findings: AuditFinding[];
  /** Those that the kept checkpoint does not cover. */
  erasures: Erasure[];
}

/** What a server says of a tenant. None of it is believed. A text is its reason for refusing. */
export interface LedgerSource {
  newest(): Promise<Checkpoint | string | undefined>;
  checkpoint(): Promise<Checkpoint | string>;
  keys(): Promise<SigningKey[] | string>;
  heads(): AsyncIterable<StreamHead>;
  leaves(): AsyncIterable<Leaf>;
  events(): AsyncIterable<LedgerEvent>;
}

const RESTORED = 'The database was restored from an older backup, or rolled back';

const isErasure = ({ type }: EventRow): boolean => type === RUN_ERASED || type === PAYLOADS_ERASED;

const isWithheld = ({ type, withheld }: LedgerEvent): boolean => withheld === true && type === DocumentStored.type;

async function* byStream(events: AsyncIterable<LedgerEvent>): AsyncGenerator<[string, LedgerEvent[]]> {
  let current: [string, LedgerEvent[]] | undefined;
  for await (const row of events) {
    const { stream } = row;
    if (current?.[0] !== stream) {
      if (current) yield current;
      current = [stream, []];
    }
    current[1].push(row);
  }
  if (current) yield current;
}

/** Works a tenant's whole log and every chain out again, and compares them with a checkpoint that was kept elsewhere. */
export class Audit {
  private readonly findings: AuditFinding[] = [];
  private readonly erasures: Erasure[] = [];
  private readonly heads = new Map<string, StreamHead>();
  private readonly leaves = new Map<string, Leaf[]>();

  constructor(
    private readonly source: LedgerSource,
    private readonly tenant: string,
    private readonly kept: Checkpoint | undefined,
  ) {}

  async run(): Promise<AuditReport> {
    const before = this.accepted(await this.source.newest());
    // The heads come first, so that the checkpoint must cover each of them however busy the tenant is.
    for await (const head of this.source.heads()) this.heads.set(head.stream, head);
    const fresh = this.accepted(await this.source.checkpoint());
    const checkpoint = fresh ?? before;
    if (checkpoint) await this.checkSigner(checkpoint);
    await this.checkLog(checkpoint, before?.size ?? 0);

    let [streams, events, withheld] = [0, 0, 0];
    for await (const [stream, rows] of byStream(this.source.events())) {
      const fault = this.faultOf(stream, rows, fresh !== undefined);
      if (fault) this.findings.push({ ...fault, stream });
      const since = rows.slice(this.covered(stream, this.kept?.size ?? 0));
      for (const { seq, at, actor } of since.filter(isErasure)) this.erasures.push({ stream, seq, at, actor });
      this.heads.delete(stream);
      this.leaves.delete(stream);
      streams++;
      events += rows.length;
      withheld += rows.filter(isWithheld).length;
    }
    for (const stream of new Set([...this.leaves.keys(), ...this.heads.keys()])) {
      const count = this.leaves.get(stream)?.at(-1)?.seq ?? this.heads.get(stream)?.seq ?? 0;
      this.findings.push({ code: 'stream-deleted', stream, message: `It was deleted, with its ${count} events` });
    }
    const { findings, erasures, kept = null } = this;
    return {
      passed: findings.length === 0,
      kept,
      checkpoint: checkpoint ?? null,
      streams,
      events,
      withheld,
      findings,
      erasures,
    };
  }

  private accepted<T extends object>(answer: T | string | undefined): T | undefined {
    if (typeof answer !== 'string') return answer;
    if (!this.findings.some(({ message }) => message === answer))
      this.findings.push({ code: 'log-damaged', message: answer });
    return undefined;
  }

  private async checkSigner(checkpoint: Checkpoint): Promise<void> {
    const { number, key, tenant } = checkpoint;
    if (tenant !== this.tenant || !hasValidSignature(checkpoint))
      this.findings.push({ code: 'log-damaged', message: `Checkpoint ${number} does not match its signature` });
    if (!this.kept || this.kept.key === key) return;
    const keys = this.accepted(await this.source.keys()) ?? [];
    if (isUnbrokenLine(this.tenant, keys) && descendsFrom(key, this.kept.key, keys)) return;
    const message = `Checkpoint ${number} is signed by ${key}, which is no successor of the kept checkpoint's key`;
    this.findings.push({ code: 'wrong-signer', message });
  }

  /** `sizeBefore` is the log's size before this audit added to it. */
  private async checkLog(checkpoint: Checkpoint | undefined, sizeBefore: number): Promise<void> {
    const { kept, findings } = this;
    const tree = new Frontier();
    const roots = new Map<number, string>();
    let expected = 0;
    for await (const leaf of this.source.leaves()) {
      if (leaf.position >= (checkpoint?.size ?? Infinity)) break;
      if (leaf.position !== expected)
        findings.push({ code: 'log-damaged', message: `Leaf ${expected} of the log is missing` });
      expected = leaf.position + 1;
      tree.append(leafHash(leaf));
      if (tree.size === kept?.size || tree.size === checkpoint?.size) roots.set(tree.size, tree.root);
      const ofStream = this.leaves.get(leaf.stream);
      if (ofStream) ofStream.push(leaf);
      else this.leaves.set(leaf.stream, [leaf]);
    }
    if (checkpoint && roots.get(checkpoint.size) !== checkpoint.root) {
      const message = `The log's leaves do not give the root of checkpoint ${checkpoint.number}: one was changed or removed`;
      findings.push({ code: 'log-damaged', message });
    }
    if (!kept || roots.get(kept.size) === kept.root) return;
    const size = checkpoint ? sizeBefore : tree.size;
    if (size < kept.size) {
      const message = `The log is shorter than the kept checkpoint: ${size} leaves, not ${kept.size}. ${RESTORED}`;
      findings.push({ code: 'log-shorter', message });
    } else {
      const message = `The log does not extend the kept checkpoint. ${RESTORED}, and has grown since; or the log was rewritten`;
      findings.push({ code: 'log-rewritten', message });
    }
  }

  private faultOf(stream: string, rows: LedgerEvent[], allCovered: boolean): Omit<AuditFinding, 'stream'> | undefined {
    const { seq = 0, hash = null } = rows.at(-1) ?? {};
    const absent = new Set([...erasedPayloadsIn(rows), ...rows.filter(isWithheld).map((row) => row.seq)]);
    const changed = findChainFault({ tenant: this.tenant, stream }, rows, { seq, hash }, EMPTY_HEAD, absent);
    if (changed) return { code: 'event-changed', seq: changed.seq, message: changed.reason };
    const fault = findLeafFault(rows, this.leaves.get(stream) ?? []);
    if (fault) return { code: fault.seq > seq ? 'tail-cut' : 'chain-rewritten', seq: fault.seq, message: fault.reason };

    const head = this.heads.get(stream);
    if (!head) return undefined;
    if (rows[head.seq - 1]?.hash !== head.hash)
      return { code: 'event-changed', seq: head.seq, message: 'Its events do not match its recorded head' };
    const next = this.covered(stream, Infinity) + 1;
    if (!allCovered || stream === CHECKPOINT_STREAM || next > head.seq) return undefined;
    return { code: 'not-logged', seq: next, message: `Its events from ${next} on were kept out of the log` };
  }

  /** How many of a stream's events the log covers at a size. */
  private covered(stream: string, size: number): number {
    return this.leaves.get(stream)?.findLast(({ position }) => position < size)?.seq ?? 0;
  }
}
