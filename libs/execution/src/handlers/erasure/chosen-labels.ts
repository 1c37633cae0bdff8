// A label's value may name a person, so an erasure or a hold keeps it only for as long as it chooses runs by it.
import type { OpenStream } from '#platform';
import { LabelsChosen } from '../../contract/index.js';

const LABELS_SEQ = 2;

export const namesOf = (label: readonly string[] = []): string[] =>
  label.map((pair) => pair.slice(0, pair.indexOf(':')));

/** Right after the stream's first event. */
export async function noteLabels(stream: OpenStream, label: string[] | undefined): Promise<void> {
  if (label) await stream.append(LabelsChosen, { label });
}

export async function forgetLabels(stream: OpenStream, label: string[] | undefined): Promise<void> {
  if (label) await stream.erasePayloads([LABELS_SEQ]);
}
