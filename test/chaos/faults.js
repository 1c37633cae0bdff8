import { setTimeout as delay } from 'node:timers/promises';
import { startServing } from '../../scripts/processes.js';

export const LEASE_SECONDS = 3;

/** The processes under test. Each life of one has a name of its own, by which the database knows it. */
export async function startMembers(env, databaseUrl, log) {
  let lives = 0;
  const members = ['api', 'api,worker', 'worker', 'worker', 'worker'].map((roles) => ({
    roles,
    role: roles.split(',')[0],
    async start() {
      this.life = `${this.role}-${++lives}`;
      const url = `${databaseUrl}?application_name=${this.life}`;
      const settings = {
        ...env,
        DATABASE_URL: url,
        RUNLEDGER_ROLES: roles,
        RUNLEDGER_LEASE_SECONDS: String(LEASE_SECONDS),
      };
      // A start that falls into an outage of the database fails, as it would under any supervisor.
      for (let tries = 1; !this.process; tries++) {
        const starting = startServing(['bin/runledger.js', 'serve', '--json'], settings, log);
        this.process = await starting.catch((error) => (tries < 30 ? delay(1000) : Promise.reject(error)));
      }
    },
    async restart(signal) {
      const { stop } = this.process;
      this.process = undefined;
      await stop(signal);
      await this.start();
    },
  }));
  await Promise.all(members.map((member) => member.start()));
  return members;
}

/** Each fault has a weight, the things that it can strike, and what it does, including the repair. */
export function faultKinds(members, postgres, kafka) {
  const all = (role) => members.filter((member) => member.role === role);
  const freeze = async ({ process: { child } }) => {
    child.kill('SIGSTOP');
    await delay((LEASE_SECONDS + 3) * 1000);
    child.kill('SIGCONT');
  };
  const restart = (how, awayMs) => async (service) => {
    await service.stop(how);
    await delay(awayMs);
    await service.start();
  };
  return [
    { name: 'kill -9 of an API', weight: 4, targets: all('api'), strike: (member) => member.restart('SIGKILL') },
    { name: 'kill -9 of a worker', weight: 6, targets: all('worker'), strike: (member) => member.restart('SIGKILL') },
    { name: 'SIGTERM of a worker', weight: 2, targets: all('worker'), strike: (member) => member.restart('SIGTERM') },
    {
      name: 'a worker frozen past its lease',
      weight: 5,
      targets: members.filter(({ roles }) => roles.includes('worker')),
      strike: freeze,
    },
    { name: 'a crash of PostgreSQL', weight: 1, targets: [postgres], strike: restart('immediate', 2000) },
    { name: 'kill -9 of Kafka', weight: 1, targets: [kafka], strike: restart('SIGKILL', 2000) },
  ];
}

/** Strikes at a steady pace, so faults overlap. One process of each role is always spared. The seed fixes the kinds' order. */
export async function strike(kinds, count, random, onFault) {
  const urn = kinds.flatMap((kind) => Array(kind.weight).fill(kind));
  const struck = new Map();
  for (let n = 0; n < count; n++) {
    const kind = urn[Math.floor(random() * urn.length)];
    const free = () => kind.targets.filter((target) => !struck.has(target));
    await delay(1000 + random() * 2000);
    while (free().length < Math.min(2, kind.targets.length)) await Promise.race(struck.values());
    const target = free()[Math.floor(random() * free().length)];
    onFault({ name: kind.name, at: Date.now(), process: target.life });
    struck.set(
      target,
      kind.strike(target).then(() => struck.delete(target)),
    );
  }
  await Promise.all(struck.values());
}
