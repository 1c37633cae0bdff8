import { readFileSync } from 'node:fs';
import { Kafka, logLevel, type SASLOptions } from 'kafkajs';
import { messageOf } from '#kernel';
import { StartupError, type Environment } from '../../settings/settings.js';
import './idle-queue.js';

export type KafkaSettings = Pick<Environment, keyof Environment & (`KAFKA_${string}` | 'NODE_EXTRA_CA_CERTS')>;

function fileOf(env: KafkaSettings, setting: keyof KafkaSettings & `${string}_FILE`): Buffer | undefined {
  const path = env[setting];
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (error) {
    throw new StartupError(`${setting}: ${messageOf(error)}`);
  }
}

export function kafkaClient(env: KafkaSettings): Kafka {
  const tls = {
    ca: fileOf(env, 'KAFKA_TLS_CA_FILE'),
    cert: fileOf(env, 'KAFKA_TLS_CERT_FILE'),
    key: fileOf(env, 'KAFKA_TLS_KEY_FILE'),
  };
  const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password = '' } = env;
  return new Kafka({
    clientId: 'runledger',
    brokers: env.KAFKA_BROKERS ?? [],
    ssl: env.KAFKA_TLS || tls.ca || tls.cert ? { ...tls, ca: tls.ca ?? env.NODE_EXTRA_CA_CERTS } : false,
    sasl: username === undefined ? undefined : ({ mechanism, username, password } as SASLOptions),
    connectionTimeout: 5000,
    requestTimeout: 25_000,
    // Only a short patience here: our own loops try again for ever, with new connections, and say so once.
    retry: { retries: 3, initialRetryTime: 100, maxRetryTime: 1000 },
    logLevel: logLevel.NOTHING,
  });
}
