import { fork, type ChildProcess } from 'node:child_process';
import pLimit, { type LimitFunction } from 'p-limit';
import { RunledgerError } from '#kernel';
import { unreadable, type Answer, type Job, type Reading } from './reading.js';

export interface Bounds {
  size: number;
  /** For one file, from when its turn comes. */
  seconds: number;
  /** Of one process. */
  bytes: number;
  idleSeconds: number;
}

const stopping = (): RunledgerError => new RunledgerError('unavailable', 'The server is stopping');

/** Processes, because a thread's limits leave out buffers, and those are what a zip bomb fills. */
export class ReaderPool {
  private readonly turn: LimitFunction;
  private readonly all = new Set<ChildProcess>();
  private readonly idle = new Map<ChildProcess, NodeJS.Timeout>();
  private closed = false;

  constructor(private readonly bounds: Bounds) {
    this.turn = pLimit(bounds.size);
  }

  read(job: Job): Promise<Reading> {
    return this.turn(async () => {
      if (this.closed) throw stopping();
      const reader = this.take();
      const answer = await this.ask(reader, job).catch((error: unknown) => {
        this.end(reader);
        throw error;
      });
      if ('refusal' in answer && answer.spent) this.end(reader);
      else this.idle.set(reader, setTimeout(() => this.end(reader), this.bounds.idleSeconds * 1000).unref());
      if ('refusal' in answer) throw unreadable(answer.refusal.code, answer.refusal.message);
      return answer.reading;
    });
  }

  close(): void {
    this.closed = true;
    for (const reader of this.all) this.end(reader);
  }

  private take(): ChildProcess {
    // The last to be used, so that one that is not needed runs out.
    const reader = [...this.idle.keys()].at(-1) ?? this.start();
    this.wake(reader);
    return reader;
  }

  private start(): ChildProcess {
    const reader = fork(new URL('./reader-process.js', import.meta.url), [String(this.bounds.bytes)], {
      env: {},
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.all.add(reader);
    return reader.on('error', () => this.end(reader)).once('exit', () => this.end(reader));
  }

  private ask(reader: ChildProcess, job: Job): Promise<Answer> {
    const { seconds } = this.bounds;
    return new Promise((resolve, reject) => {
      const settle = (outcome: Answer | Error): void => {
        clearTimeout(timer);
        reader.off('message', settle).off('exit', lost).off('error', lost);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      // The file's own faults come as answers, so this says nothing about the file.
      const lost = (): void =>
        settle(this.closed ? stopping() : new RunledgerError('unavailable', 'The file reader stopped; try again'));
      const timer = setTimeout(
        () => settle(unreadable('too-slow', `Reading the file takes more than ${seconds} seconds; split it`)),
        seconds * 1000,
      );
      reader.on('message', settle).on('exit', lost).on('error', lost);
      if (reader.connected) reader.send(job);
    });
  }

  private wake(reader: ChildProcess): void {
    clearTimeout(this.idle.get(reader));
    this.idle.delete(reader);
  }

  private end(reader: ChildProcess): void {
    this.wake(reader);
    if (this.all.delete(reader)) reader.kill('SIGKILL');
  }
}
