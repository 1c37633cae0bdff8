import type { Checkpoint } from '#contract/identity';
import { findingsOf, invalid, isObject, messageOf, RunledgerError } from '#kernel';
import { findChainFault, isErased } from '#platform/chain';
import {
  EXPORT_FORMAT,
  EXPORT_VERSION,
  RunExport,
  type ExportedRun,
  type ExportedTurn,
  type Verdict,
} from '../contract/index.js';
import { isIncluded, leafHash } from './merkle.js';
import { childrenOf, judgeRun, startFactsOf, turnsOf } from './run-verdict.js';
import { planDigestOf } from './stored-forms.js';
import { descendsFrom, hasValidSignature, isUnbrokenLine } from './signatures.js';

export interface ExportFault {
  reason: string;
  run?: string;
  seq?: number;
  node?: string | null;
}

export interface ExportVerdict {
  /** All that the file says is proved, an erasure included. */
  passed: boolean;
  verified: boolean;
  outcome: Verdict['outcome'] | 'wrong-signer' | 'invalid';
  chainIntact: boolean;
  signerChecked: boolean;
  run?: string;
  runs?: number;
  events?: number;
  /** The type of the run's last event in the file, which tells whether it had ended. */
  lastEvent?: string;
  checkpoint?: Checkpoint;
  erasedRuns?: string[];
  /** Earlier turns of a chat that have been erased since the run was shown them. */
  erasedTurns?: string[];
  fault?: ExportFault;
}

type Findings = Pick<ExportVerdict, 'outcome' | 'fault'> & Partial<ExportVerdict>;

function signatureFault({ checkpoint, keys }: RunExport): ExportFault | undefined {
  if (!hasValidSignature(checkpoint)) return { reason: 'The checkpoint does not match its signature' };
  if (isUnbrokenLine(checkpoint.tenant, keys) && keys.at(-1)?.key === checkpoint.key) return undefined;
  return { reason: "The keys do not lead, each signed by the one before, to the checkpoint's" };
}

function chainFault({ id, events, inclusion }: ExportedRun, checkpoint: Checkpoint): ExportFault | undefined {
  const { seq = 0, hash = '' } = events.at(-1) ?? {};
  const stream = `run/${id}`;
  const fault = findChainFault({ tenant: checkpoint.tenant, stream }, events, { seq, hash });
  if (fault) return { run: id, ...fault };
  const stray = events.find(({ salt, payload }) => payload === null && salt !== null);
  if (stray) return { run: id, seq: stray.seq, reason: `Event ${stray.seq} has a salt and no payload` };
  if (isIncluded(leafHash({ stream, seq, hash }), inclusion.position, inclusion.path, checkpoint)) return undefined;
  const reason = `The checkpoint does not cover these ${seq} events: the tail was cut off, the chain rewritten or the proof changed`;
  return { run: id, seq, reason };
}

/** Or anyone could take an earlier turn out of a file, and call it erased. */
function turnFault({ run, texts, erasure }: ExportedTurn, checkpoint: Checkpoint): ExportFault | undefined {
  if (texts && !erasure) return undefined;
  if (!texts && erasure && isErased(erasure.events)) return chainFault({ id: run, ...erasure }, checkpoint);
  return { run, reason: 'The file must hold either the texts of this earlier turn or the proof of its erasure' };
}

/** The file must hold the run's whole family, and nothing that its signed events do not name. */
function contentsFault({ run, runs, plans, turns }: RunExport): ExportFault | undefined {
  const byId = new Map(runs.map(({ id, events }) => [id, events]));
  const family = new Set([run]);
  for (const id of family) {
    const events = byId.get(id);
    if (!events) return { run: id, reason: 'This run is missing from the file' };
    for (const child of childrenOf(events)) family.add(child);
  }
  if (family.size !== runs.length) return { reason: 'The file holds a run twice, or one that is no child of its run' };
  const readable = [...byId.values()].filter((events) => !isErased(events));
  const within = (held: string[], named: string[]): boolean => {
    const wanted = new Set(named);
    return held.every((each) => wanted.delete(each));
  };
  const pinnedPlans = readable.map((events) => startFactsOf(events).planDigest);
  if (!within(plans.map(planDigestOf), pinnedPlans))
    return { reason: 'The file holds a plan that none of its runs started with' };
  const shownTurns = readable.flatMap((events) => turnsOf(events).map((turn) => turn.run));
  const heldTurns = turns.map((turn) => turn.run);
  return within(heldTurns, shownTurns)
    ? undefined
    : { reason: 'The file holds a turn that none of its runs was shown' };
}

function examine(file: RunExport, pinned: readonly string[]): Findings {
  const { checkpoint, keys, runs } = file;
  let fault = signatureFault(file);
  for (const run of runs) fault ??= chainFault(run, checkpoint);
  for (const turn of file.turns) fault ??= turnFault(turn, checkpoint);
  if (fault) return { outcome: 'tampered', fault };
  const signerChecked = pinned.length > 0;
  const sound = { chainIntact: true, signerChecked };
  if (signerChecked && !pinned.some((key) => descendsFrom(checkpoint.key, key, keys))) {
    const reason = `It is signed by ${checkpoint.key}, which is neither a pinned key nor a successor of one`;
    return { ...sound, outcome: 'wrong-signer', fault: { reason } };
  }
  fault = contentsFault(file);
  if (fault) return { ...sound, outcome: 'tampered', fault };

  const plans = new Map(file.plans.map((plan) => [planDigestOf(plan), plan]));
  const turns = new Map(file.turns.map(({ run, texts }) => [run, texts]));
  for (const { id, events } of runs) {
    const { outcome, divergence } = judgeRun(events, plans.get(startFactsOf(events).planDigest), turns);
    if (divergence) return { ...sound, outcome, fault: { run: id, ...divergence } };
  }
  const erasedRuns = runs.filter(({ events }) => isErased(events)).map(({ id }) => id);
  const erasedTurns = file.turns.filter(({ texts }) => !texts).map(({ run }) => run);
  const outcome = erasedRuns.length + erasedTurns.length > 0 ? 'erased' : 'verified';
  return { ...sound, outcome, passed: true, erasedRuns, erasedTurns };
}

const verdictOf = (findings: Findings): ExportVerdict => ({
  passed: false,
  verified: findings.outcome === 'verified',
  chainIntact: false,
  signerChecked: false,
  ...findings,
});

export const notAnExport = (reason: string): ExportVerdict => verdictOf({ outcome: 'invalid', fault: { reason } });

/** Checks an export with nothing but the file, and the keys that the caller trusts. Throws if it is too new to judge. */
export function verifyExport(value: unknown, pinned: readonly string[] = []): ExportVerdict {
  if (!isObject(value) || value.format !== EXPORT_FORMAT)
    return notAnExport(`This is not the export of a run: its "format" is not "${EXPORT_FORMAT}"`);
  if (value.version !== EXPORT_VERSION)
    return notAnExport(`Its "version" is not the number ${EXPORT_VERSION}, the only one that this release reads`);
  const shape = RunExport.safeParse(value);
  if (!shape.success) return notAnExport(invalid(findingsOf(shape.error)).message);
  const { run, runs, checkpoint } = shape.data;
  const about = {
    run,
    runs: runs.length,
    events: runs.reduce((sum, { events }) => sum + events.length, 0),
    lastEvent: runs.find(({ id }) => id === run)?.events.at(-1)?.type,
    checkpoint,
  };
  try {
    return verdictOf({ ...examine(shape.data, pinned), ...about });
  } catch (error) {
    if (error instanceof RunledgerError) throw error;
    // Anyone can sign, with a key of their own, events that no server would write.
    return notAnExport(`Its events cannot be read: ${messageOf(error)}`);
  }
}
