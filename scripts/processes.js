import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** Starts a Node program that prints `{"url": …}` once it serves. */
export async function startServing(args, env = {}, stderr = 'inherit') {
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', stderr] });
  running.add(child.once('exit', () => running.delete(child)));
  const exited = once(child, 'exit');
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => [])]);
  if (!line) throw new Error(`${args.join(' ')} did not start`);
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  return { url: JSON.parse(line).url, child, stop };
}
