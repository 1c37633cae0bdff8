import { KafkaTransport } from '../../libs/platform/src/messaging/kafka/kafka-transport.js';
import { parseEnvironment } from '../../libs/platform/src/settings/settings.js';
import { runCommand } from '../support/command.js';
import { eventually } from '../support/eventually.js';
import { defineAgent, runToEnd, templateNode } from '../support/runs.js';
import { KEYS } from '../support/store.js';
import { transportContract } from '../support/transport-contract.js';
import { allReady, Cluster, newPrefix, SERVICES, withOwnBroker } from './cluster.js';

const silent: any = { info() {}, warn() {}, error() {} };

describe('the Kafka transport', () =>
  transportContract(() => {
    const kafka = { KAFKA_BROKERS: SERVICES.brokers, KAFKA_TOPIC_PREFIX: newPrefix() };
    return new KafkaTransport(
      parseEnvironment({ ...KEYS, ...kafka, DATABASE_URL: process.env.TEST_DATABASE_URL! }),
      silent,
    );
  }));

withOwnBroker.each(['PLAIN', 'scram-sha-512'])(
  'works over TLS with SASL %s, and stops by name at a wrong password',
  async (mechanism) => {
    const { brokers, caFile, username, password } = SERVICES.secure;
    const cluster = await Cluster.create({
      KAFKA_BROKERS: brokers,
      KAFKA_TLS_CA_FILE: caFile,
      KAFKA_SASL_MECHANISM: mechanism,
      KAFKA_SASL_USERNAME: username,
      KAFKA_SASL_PASSWORD: password,
    });
    const server = await cluster.add('api,worker');
    await allReady(server);
    const admin = await server.newTenant();
    await defineAgent(admin, 'echo', [templateNode('{{request}}')]);
    await runToEnd(admin, 'echo');
    await eventually(async () => (await admin.get('/v1/agents/echo/usage')).runs.completed === 1);
    await server.stop();

    const refused = await runCommand(['serve'], {
      ...cluster.store.env,
      ...cluster.settings,
      PORT: '0',
      KAFKA_SASL_PASSWORD: 'wrong',
    });
    expect(refused).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^KAFKA_SASL_USERNAME, KAFKA_SASL_PASSWORD: /m),
    });
  },
);
