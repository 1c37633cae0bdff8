// Runs the cluster suite on a real Kafka and a real PostgreSQL. With KAFKA_BROKERS, that broker is used instead.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { startKafka } from './kafka.js';
import { startPostgres } from './postgres.js';

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const kafka = process.env.KAFKA_BROKERS ? undefined : await startKafka({ secure: true });
const postgres = await startPostgres();
process.on('exit', postgres.remove);

// The specs run in another process, and ask here for an outage.
const actions = {
  '/kafka/stop': () => kafka.stop('SIGKILL'),
  '/kafka/start': () => kafka?.start(),
  '/postgres/stop': () => postgres.stop('immediate'),
  '/postgres/start': () => postgres.start(),
};
const control = createServer(async (request, response) => {
  await actions[request.url]();
  response.setHeader('connection', 'close').end();
});
await once(control.listen(0, '127.0.0.1'), 'listening');

const env = {
  ...process.env,
  TEST_DATABASE_URL: postgres.url,
  TEST_CLUSTER: JSON.stringify({
    brokers: kafka?.brokers ?? process.env.KAFKA_BROKERS,
    secure: kafka?.secure,
    ownBroker: Boolean(kafka),
    control: `http://127.0.0.1:${control.address().port}`,
  }),
};
const jest = spawn('npx', ['jest', '--config=jest.cluster.config.js', ...process.argv.slice(2)], {
  env,
  stdio: 'inherit',
});
const [code] = await once(jest, 'exit');
process.exit(code ?? 1);
