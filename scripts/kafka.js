// A throwaway Apache Kafka node on loopback, for tests. It needs Java 17 or later, and Maven the first time.
import { execFile, spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Kafka, logLevel } from 'kafkajs';
import { freePort } from './postgres.js';

const POM = join(import.meta.dirname, 'kafka', 'pom.xml');
const CACHE = join(import.meta.dirname, '..', 'node_modules', '.cache', 'kafka');
// A short life on few cores: start-up counts for more than peak speed.
const JVM = ['-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];
const START_SECONDS = 120;

const SETTINGS = {
  'node.id': 1,
  'process.roles': 'broker,controller',
  'controller.listener.names': 'CONTROLLER',
  'inter.broker.listener.name': 'OPEN',
  'listener.security.protocol.map': 'CONTROLLER:PLAINTEXT,OPEN:PLAINTEXT,SECURE:SASL_SSL',
  'log.dirs': 'data',
  'auto.create.topics.enable': false,
  'group.initial.rebalance.delay.ms': 0,
  'offsets.topic.num.partitions': 2,
  'offsets.topic.replication.factor': 1,
  'transaction.state.log.num.partitions': 2,
  'transaction.state.log.replication.factor': 1,
  'transaction.state.log.min.isr': 1,
  // The default takes 128 MB of the heap.
  'log.cleaner.dedupe.buffer.size': 8 * 2 ** 20,
  // After SIGKILL the node cannot register again until its old session has run out.
  'broker.heartbeat.interval.ms': 500,
  'broker.session.timeout.ms': 4000,
};

async function run(program, args, cwd) {
  try {
    await promisify(execFile)(program, args, { cwd });
  } catch (error) {
    const reason = error.code === 'ENOENT' ? 'is not on the PATH' : `failed:\n${error.stdout}${error.stderr}`;
    throw new Error(`Kafka needs ${program}, which ${reason}`, { cause: error });
  }
}

async function fetchJars() {
  const jars = join(CACHE, createHash('sha256').update(readFileSync(POM)).digest('hex').slice(0, 12));
  if (existsSync(jars)) return jars;
  console.error('Fetching Kafka from Maven Central…');
  mkdirSync(CACHE, { recursive: true });
  // Renamed when whole, so that a broken fetch is never taken for the cache.
  const partial = mkdtempSync(`${jars}-`);
  try {
    const goal = ['dependency:copy-dependencies', '-DincludeScope=runtime', `-DoutputDirectory=${partial}`];
    await run('mvn', ['--batch-mode', '--quiet', '--strict-checksums', '--file', POM, ...goal]);
    renameSync(partial, jars);
  } catch (error) {
    rmSync(partial, { recursive: true, force: true });
    // Another process may have finished first.
    if (!existsSync(jars)) throw error;
  }
  return jars;
}

async function freePorts(count) {
  const ports = new Set();
  while (ports.size < count) ports.add(await freePort());
  return [...ports];
}

/** Makes a self-signed certificate, and gives the settings of the listener that uses it. */
async function secureListener(folder, { caFile, username, password }) {
  const keytool = (...args) =>
    run('keytool', [...args, '-alias', 'broker', '-keystore', 'broker.p12', '-storepass', password], folder);
  await keytool('-genkeypair', '-keyalg', 'EC', '-dname', 'CN=localhost', '-ext', 'san=dns:localhost,ip:127.0.0.1');
  await keytool('-exportcert', '-rfc', '-file', caFile);
  const modules = 'org.apache.kafka.common.security';
  return {
    'ssl.keystore.type': 'PKCS12',
    'ssl.keystore.location': 'broker.p12',
    'ssl.keystore.password': password,
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-512',
    'listener.name.secure.plain.sasl.jaas.config': `${modules}.plain.PlainLoginModule required user_${username}="${password}";`,
    'listener.name.secure.scram-sha-512.sasl.jaas.config': `${modules}.scram.ScramLoginModule required;`,
  };
}

/** The port opens before the node may serve, so ask whether it lists itself. */
async function answers(broker) {
  const admin = new Kafka({
    brokers: [broker],
    logLevel: logLevel.NOTHING,
    retry: { retries: 0 },
    requestTimeout: 2000,
  }).admin();
  try {
    await admin.connect();
    return (await admin.describeCluster()).brokers.length > 0;
  } catch {
    return false;
  } finally {
    await admin.disconnect();
  }
}

export async function startKafka({ secure = false } = {}) {
  const java = [...JVM, '-cp', join(await fetchJars(), '*')];
  const [controller, brokers, secureBrokers] = (await freePorts(3)).map((port) => `127.0.0.1:${port}`);
  const folder = mkdtempSync(join(tmpdir(), 'runledger-kafka-'));
  const log = join(folder, 'log');
  const access = secure && {
    brokers: secureBrokers,
    caFile: join(folder, 'ca.pem'),
    username: 'runledger',
    password: randomBytes(16).toString('hex'),
  };
  let child;
  const running = () => child?.exitCode === null && child.signalCode === null;

  async function format() {
    const listeners = `OPEN://${brokers}${secure ? `,SECURE://${secureBrokers}` : ''}`;
    const settings = {
      ...SETTINGS,
      'controller.quorum.voters': `1@${controller}`,
      listeners: `${listeners},CONTROLLER://${controller}`,
      'advertised.listeners': listeners,
      ...(secure && (await secureListener(folder, access))),
    };
    const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
    writeFileSync(join(folder, 'server.properties'), lines.join(''));
    const args = ['--config=server.properties', `--cluster-id=${randomBytes(16).toString('base64url')}`];
    if (secure) args.push('--add-scram', `SCRAM-SHA-512=[name=${access.username},password=${access.password}]`);
    await run('java', [...java, 'kafka.tools.StorageTool', 'format', ...args], folder);
  }

  async function start() {
    if (!running()) {
      const output = openSync(log, 'w');
      child = spawn('java', [...java, 'kafka.Kafka', 'server.properties'], {
        cwd: folder,
        stdio: ['ignore', output, output],
      });
      closeSync(output);
      // A script that forgets the broker still ends, and takes it along.
      child.unref();
      await once(child, 'spawn');
    }
    const deadline = Date.now() + START_SECONDS * 1000;
    while (!(await answers(brokers))) {
      if (!running() || Date.now() > deadline) {
        const what = running() ? `did not answer in ${START_SECONDS} s` : 'exited';
        await stop('SIGKILL');
        throw new Error(`Kafka ${what}. Its log ends:\n${readFileSync(log, 'utf8').slice(-20_000)}`);
      }
      await sleep(100);
    }
  }

  async function stop(signal = 'SIGTERM') {
    if (!running()) return;
    child.ref();
    child.kill(signal);
    await once(child, 'exit');
  }

  /** Synchronous, so that it can run at exit. */
  function remove() {
    process.off('exit', remove);
    child?.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  process.on('exit', remove);
  try {
    await format();
    await start();
  } catch (error) {
    remove();
    throw error;
  }
  return { brokers, ...(secure && { secure: access }), start, stop, remove };
}

if (process.argv[1] && existsSync(process.argv[1]) && realpathSync(process.argv[1]) === import.meta.filename) {
  // Dying of a signal would skip the clean-up at exit.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
  console.log(`KAFKA_BROKERS=${(await startKafka()).brokers}`);
  setInterval(() => {}, 60_000);
}
