import { execFile } from 'node:child_process';
import { cpus } from 'node:os';
import { promisify } from 'node:util';

/** Of the whole machine, so that the database, the stand-ins and the load count too. */
export const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function residentMegabytes(pid) {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(pid)]);
  return (Number(stdout) * 1024) / 1e6;
}

/** Gives what `work` gives, with the most memory that the process was seen to have meanwhile. */
export async function withPeakMemory(pid, work) {
  const readings = [];
  const timer = setInterval(() => readings.push(residentMegabytes(pid)), 500);
  const result = await work().finally(() => clearInterval(timer));
  return { ...result, megabytes: Math.max(...(await Promise.all([...readings, residentMegabytes(pid)]))) };
}

/** All of a database's tables and indexes, with no vacuum beyond the automatic one. */
export async function storedBytes(sql) {
  const { rows } = await sql.query(
    `SELECT sum(pg_total_relation_size(relid))::float8 AS bytes FROM pg_stat_user_tables`,
  );
  return rows[0].bytes;
}
