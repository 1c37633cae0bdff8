import { useEffect, useState } from 'react';
import { listRunEvents, streamRun, type Delta, type RunEventView } from '#contract/execution';
import { call, follow } from '../api/client';
import { useCredentials } from '../api/credentials';
import { ApiError } from '../api/problem';
import { RUN_ENDINGS } from './steps';

export interface RunEvents {
  events: RunEventView[];
  /** By step: what a model has said so far of a reply that is not whole yet. */
  replies: ReadonlyMap<number, string>;
  /** The run's last event has come. */
  ended: boolean;
  /** The stream was cut, and is being taken up again. */
  reconnecting: boolean;
  /** The server refuses the stream. */
  error: Error | null;
}

const NOTHING: RunEvents = { events: [], replies: new Map(), ended: false, reconnecting: false, error: null };
const GATHER_MS = 40;
const PAUSE_MS = { first: 500, longest: 10_000 };
const ENDS_A_REPLY = new Set(['ModelReplied', 'AttemptFailed', 'NodeCompleted', 'NodeFailed', 'NodeCancelled']);

const isFinal = (error: unknown): error is ApiError =>
  error instanceof ApiError && [400, 403, 404, 409, 422].includes(error.problem.status);

/** A browser has six connections to a host, and a run may wait for days, so a tab that is out of sight holds none. */
function outOfSight(signal: AbortSignal): AbortSignal {
  const hidden = new AbortController();
  document.addEventListener('visibilitychange', () => hidden.abort(), { signal, once: true });
  return hidden.signal;
}

/** Shows the run as it grows, and gives it once there is nothing more to come. */
async function watch(id: string, signal: AbortSignal, show: (now: RunEvents) => void): Promise<RunEvents> {
  const events: RunEventView[] = [];
  const replies = new Map<number, string>();
  let behind = true;
  let shown: RunEventView[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  const add = (event: RunEventView): void => {
    events.push(event);
    if (RUN_ENDINGS.has(event.type)) replies.clear();
    if (ENDS_A_REPLY.has(event.type)) replies.delete(event.step ?? 0);
  };
  // Only an erasure comes after the end.
  const ended = (): boolean => events.slice(-2).some(({ type }) => RUN_ENDINGS.has(type));
  const gathered = (state: Partial<RunEvents> = {}): RunEvents => {
    clearTimeout(timer);
    timer = undefined;
    if (shown.length < events.length) shown = [...events];
    return { ...NOTHING, events: shown, replies: new Map(replies), ended: ended(), ...state };
  };
  const mustWait = (): boolean => !signal.aborted && (document.hidden || Boolean(useCredentials.getState().ended));

  for (let pause = PAUSE_MS.first; !signal.aborted; pause = Math.min(pause * 2, PAUSE_MS.longest)) {
    const hidden = outOfSight(signal);
    try {
      // The past comes faster by the page than event by event.
      while (behind) {
        const { items, next } = await call(listRunEvents, { id, after: String(events.at(-1)?.seq ?? 0) }, signal);
        items.forEach(add);
        behind = next !== null;
      }
      if (ended()) break;
      // From the last event and not after it, so that a stream that holds says so at once.
      const after = String((events.at(-1)?.seq ?? 1) - 1);
      for await (const message of follow(streamRun, { id, after }, AbortSignal.any([signal, hidden]))) {
        if (message.event === 'delta') {
          const { step, offset, text } = JSON.parse(message.data) as Delta;
          replies.set(step, (replies.get(step) ?? '').slice(0, offset) + text);
        } else if (Number(message.id) > (events.at(-1)?.seq ?? 0)) add(JSON.parse(message.data) as RunEventView);
        pause = PAUSE_MS.first;
        timer ??= setTimeout(() => show(gathered()), GATHER_MS);
      }
    } catch (error) {
      if (isFinal(error)) return gathered({ error });
    }
    if (ended()) break;
    show(gathered({ reconnecting: !hidden.aborted }));
    do await new Promise((resume) => setTimeout(resume, hidden.aborted ? PAUSE_MS.first : pause));
    while (mustWait());
  }
  return gathered();
}

/** A run's events, past and live. They come in batches, each a new array. When `erased` changes, all are read anew. */
export function useRunEvents(id: string | undefined, erased = false): RunEvents {
  const [seen, setSeen] = useState<RunEvents & { id?: string; erased?: boolean }>(NOTHING);
  useEffect(() => {
    if (id === undefined) return;
    const left = new AbortController();
    const show = (now: RunEvents): void => {
      if (!left.signal.aborted) setSeen({ ...now, id, erased });
    };
    void watch(id, left.signal, show).then(show);
    return () => left.abort();
  }, [id, erased]);
  return seen.id === id && seen.erased === erased ? seen : NOTHING;
}
