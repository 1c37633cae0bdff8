import { Worker } from 'node:worker_threads';
import type { Answer, Job, Refusal } from './reading.js';

// A thread does the reading, so that this one is always free to watch the memory and the server.

const WATCH_MS = 20;
const MIB = 1024 * 1024;

const maxBytes = Number(process.argv[2]);
const tooLarge: Refusal = {
  code: 'too-large',
  message: `Reading the file takes more than ${Math.round(maxBytes / MIB)} MiB of memory; split it`,
};
// Half, so that garbage is collected before the whole process is at its limit.
const thread = new Worker(new URL('./reader-thread.js', import.meta.url), {
  resourceLimits: { maxOldGenerationSizeMb: maxBytes / MIB / 2 },
});
let watch: NodeJS.Timeout | undefined;

/** `exit` would wait for the thread. */
const die = (): boolean => process.kill(process.pid, 'SIGKILL');

function answer(reply: Answer): void {
  if (!watch) return;
  clearInterval(watch);
  watch = undefined;
  process.send?.(reply);
}

function giveUp(refusal: Refusal): void {
  if (!watch) die();
  answer({ refusal, spent: true });
}

process.on('message', (job: Job) => {
  watch = setInterval(() => {
    if (process.memoryUsage.rss() > maxBytes) giveUp(tooLarge);
  }, WATCH_MS);
  thread.postMessage(job);
});
thread.on('message', answer);
thread.on('error', (error: NodeJS.ErrnoException) =>
  giveUp(
    error.code === 'ERR_WORKER_OUT_OF_MEMORY'
      ? tooLarge
      : { code: 'damaged', message: `The file cannot be read: ${error.message}` },
  ),
);

// The channel closes however the server ends. A terminal's Ctrl-C is for the server, which lets a reading finish.
process.on('disconnect', die).on('SIGINT', () => undefined);
if (!process.connected) die();
