import { Injectable } from '@nestjs/common';
import { Bell, Hints } from '#platform';
import type { RunState } from '../domain/state.js';

/** A look at the database now and then covers for a commit that this process was not told of. */
const LOOK_AGAIN_MS = 1000;

export interface Rest {
  state: RunState;
  at: string;
}

export class Watcher {
  /** Set when the last commit, in this process, ended the run or left it waiting for a person, which spares reading it back. */
  rest: Rest | undefined;
  readonly bell = new Bell();
  /** Counts the commits that it was told of. */
  news = 0;

  constructor(readonly close: () => void) {}

  /** For one whose bell also rings for other things: whether there is still no cause to look at the run again. */
  mark(): () => boolean {
    const [news, at] = [this.news, performance.now()];
    return () => this.news === news && performance.now() - at < LOOK_AGAIN_MS;
  }

  /** Returns when the run may have moved. */
  changed(ms = LOOK_AGAIN_MS): Promise<void> {
    return this.bell.sleep(Math.min(ms, LOOK_AGAIN_MS));
  }
}

/** Tells those who wait for a run, or stream it, in any process, that it has new committed events. */
@Injectable()
export class RunWatch {
  private readonly watchers = new Map<string, Set<Watcher>>();

  constructor(private readonly hints: Hints) {
    hints.on('run', (id) => this.wake(id));
  }

  watch(id: string, gone: AbortSignal): Watcher {
    const all = this.watchers.get(id) ?? new Set();
    const watcher: Watcher = new Watcher(() => {
      gone.removeEventListener('abort', watcher.bell.ring);
      all.delete(watcher);
      if (all.size === 0) this.watchers.delete(id);
    });
    gone.addEventListener('abort', watcher.bell.ring);
    this.watchers.set(id, all.add(watcher));
    return watcher;
  }

  committed(id: string, rest?: Rest): void {
    this.wake(id, rest);
    this.hints.send('run', id);
  }

  private wake(id: string, rest?: Rest): void {
    for (const watcher of this.watchers.get(id) ?? []) {
      watcher.rest = rest;
      watcher.news++;
      watcher.bell.ring();
    }
  }
}
