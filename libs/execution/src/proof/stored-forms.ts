// How stored events are read and what they pin is digested. The server and the verifier must agree on both.
import { createHmac, hash } from 'node:crypto';
import type { EventRow } from '#platform/chain';
import type { ExportedTurn } from '../contract/index.js';
import type { RunEvent } from '../domain/events.js';

export const parsed = (text: string | null): unknown => (text === null ? undefined : JSON.parse(text));

export function toEvent({ type, actor, node, step, facts, payload }: EventRow): RunEvent {
  return {
    type,
    actor: actor ?? undefined,
    node: node ?? undefined,
    step: step ?? undefined,
    facts: parsed(facts),
    data: parsed(payload),
  } as RunEvent;
}

export const planDigestOf = (plan: string): string => hash('sha256', plan, 'hex');

/** The salt is that of the turn's own start, so once the turn is erased the digest confirms no guess. */
export const turnDigestOf = ({ input, output, salt }: NonNullable<ExportedTurn['texts']>): string =>
  createHmac('sha256', salt)
    .update(JSON.stringify([input, output]))
    .digest('hex');
