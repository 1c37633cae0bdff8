import { useDocumentVisibility } from '@mantine/hooks';
import { useEffect, useRef, useState } from 'react';
import { listChats, listChatTurns, listTasks, streamRun, type Delta, type RunEventView } from '#contract/execution';
import { follow } from '../api/client';
import { useCredentials } from '../api/credentials';
import { reread } from '../api/hooks';
import { Progress, type ProgressView } from './progress';

const REDRAW_MS = 50;
const LONGEST_PAUSE_MS = 15_000;

export const rereadChats = (): Promise<unknown> => reread(listChats, listChatTurns);

/** Follows a run for as long as it is on the screen, and takes the stream up again when it breaks. */
export function useLiveTurn(id: string): ProgressView & { error?: unknown } {
  const [progress] = useState(() => new Progress());
  const [view, setView] = useState<ProgressView & { error?: unknown }>(progress.view);
  const lastEventId = useRef<string>(undefined);
  // A browser has few connections to a server, and a turn may wait for days in a tab that nobody looks at.
  const hidden = useDocumentVisibility() === 'hidden';
  const paused = useCredentials((state) => state.ended === true) || hidden;

  useEffect(() => {
    if (paused) return;
    const leaving = new AbortController();
    const { signal } = leaving;
    let redraw: number | undefined;
    async function listen(): Promise<void> {
      for await (const frame of follow(streamRun, { id, lastEventId: lastEventId.current }, signal)) {
        if (frame.event === 'delta') progress.delta(JSON.parse(frame.data) as Delta);
        else progress.event(JSON.parse(frame.data) as RunEventView);
        lastEventId.current = frame.id ?? lastEventId.current;
        redraw ??= window.setTimeout(() => {
          redraw = undefined;
          setView(progress.view);
        }, REDRAW_MS);
      }
    }
    // It ends when the list of turns shows that the run has, which takes it off the screen.
    void (async () => {
      for (let pause = 500; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
        await listen().catch((error: unknown) => signal.aborted || setView({ ...progress.view, error }));
        if (leaving.signal.aborted) return;
        await reread(listChatTurns);
        await new Promise((resume) => setTimeout(resume, pause));
        setView(progress.view);
      }
    })();
    return () => {
      leaving.abort();
      clearTimeout(redraw);
    };
  }, [id, paused, progress]);

  useEffect(() => {
    if (view.waits > 0) void reread(listTasks);
  }, [view.waits]);
  return view;
}
