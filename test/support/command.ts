import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { cleanUpLater } from './cleanup.js';
import { scratchFolder } from './store.js';

/** All that the product takes must fit in this, so every test runs under it. */
const HEAP_CAP = '--max-old-space-size=512';

/** The built `runledger` command as a process, with none of this machine's settings. */
export class Command {
  stdout = '';
  stderr = '';
  running = true;
  readonly exited: Promise<number | null>;
  private readonly child;

  constructor(args: string[], env: Record<string, string> = {}, cwd = scratchFolder()) {
    const options = {
      cwd,
      env: {
        TMPDIR: process.env.TEST_SCRATCH,
        NODE_COMPILE_CACHE: resolve(process.env.TEST_SCRATCH!, 'compiled'),
        ...env,
      },
    };
    this.child = spawn(process.execPath, [HEAP_CAP, resolve('bin/runledger.js'), ...args], options);
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.exited = once(this.child, 'close').then(([code]) => {
      this.running = false;
      return code;
    });
    cleanUpLater(() => this.stop('SIGKILL'));
  }

  get stdin() {
    return this.child.stdin;
  }

  signal(signal: NodeJS.Signals) {
    this.child.kill(signal);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.signal(signal);
    return this.exited;
  }
}

export async function runCommand(args: string[], env: Record<string, string> = {}, cwd?: string) {
  const command = new Command(args, env, cwd);
  const code = await command.exited;
  return { code, stdout: command.stdout, stderr: command.stderr };
}
