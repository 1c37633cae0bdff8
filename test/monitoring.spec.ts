import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from './support/client.js';
import { Command, runCommand } from './support/command.js';
import { variables } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { delta, echoes, finish, modelSettings, streams } from './support/model.js';
import { CALLERS_SPAN, Collector, inTrace, logOf, metricsOf } from './support/monitoring.js';
import { defineAgent, endOf, httpNode, llmNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';
import { scratchFolder } from './support/store.js';

const MARKER = 'xyzzy-private';
const MODEL_KEY = 'model-key-0123456789abcdef';

let server: Server;
let collector: Collector;
let [model, target]: StandIn[] = [];
let admin: Admin;

const newTrace = () => randomBytes(16).toString('hex');
const start = (agent: string, headers: Record<string, string>, wait = 100) =>
  admin.post('/v1/runs', { agent, input: { request: MARKER }, labels: { note: MARKER }, wait }, headers);
const spanAt = (trace: string, path: string) =>
  eventually(() => collector.spansOf(trace).find((span) => span.path.endsWith(path)) ?? false, 20);
const lineWith = (fields: object) =>
  eventually(() => expect(logOf(server)).toContainEqual(expect.objectContaining(fields)), 20);
const STARTED = 'POST /v1/runs > startRun';

async function expectNoContent() {
  for (const text of [collector.text, server.process.stderr, await server.operator.get('/metrics')])
    for (const secret of [MARKER, MODEL_KEY, admin.key, server.operator.key]) expect(text).not.toContain(secret);
}

beforeAll(async () => {
  [collector, model, target] = await Promise.all([Collector.start(), StandIn.start(), StandIn.start()]);
  server = await Server.start({
    ...collector.settings,
    ...modelSettings(model),
    OPENAI_API_KEY: MODEL_KEY,
    RUNLEDGER_ALLOWED_HOSTS: target.host,
    RUNLEDGER_LOG_LEVEL: 'debug',
    RUNLEDGER_LEASE_SECONDS: '2',
  });
  admin = await server.newTenant();
  await defineAgent(admin, 'child', [llmNode({ rag: { contentRetriever: { key: 'liferay' } } })]);
  await defineAgent(admin, 'parent', [
    { id: 'sub', type: 'agent', agent: 'child', outputVariables: variables('response') },
    httpNode(`${target.url}/{{request}}?key={{request}}`),
  ]);
});
beforeEach(() => {
  model.will(echoes);
  target.will(answers(MARKER));
});

it("traces a run, its child and their calls under the caller's span, and passes the trace on", async () => {
  const trace = newTrace();
  const run = await start('parent', { ...inTrace(trace), 'x-request-id': 'from-the-gateway' });
  const inChild = `${STARTED} > invoke_agent parent > agent sub > invoke_agent child > llm ask`;

  expect(await spanAt(trace, `${inChild} > chat stand-in`)).toMatchObject({
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'openai',
      'gen_ai.request.model': 'stand-in',
      'gen_ai.usage.input_tokens': 10,
      'gen_ai.usage.output_tokens': 3,
      'gen_ai.response.finish_reasons': ['stop'],
    },
  });
  await spanAt(trace, `${inChild} > retrieval library`);
  expect(await spanAt(trace, 'POST /v1/runs')).toMatchObject({ parentSpanId: CALLERS_SPAN });
  const call = await spanAt(trace, `${STARTED} > invoke_agent parent > http-request call > GET`);
  expect(call.attributes).toMatchObject({ 'url.full': target.url, 'runledger.run': run.id });
  expect(target.requests[0].headers.traceparent).toBe(`00-${trace}-${call.spanId}-01`);

  await lineWith({ request: 'from-the-gateway', tenant: admin.tenant, run: run.id, trace, operation: 'startRun' });
  await lineWith({ msg: 'A run ended', tenant: admin.tenant, run: run.id, trace, status: 'completed' });
  await expectNoContent();
});

it("names agents and tools, and gives a failure's code without its message", async () => {
  const look = httpNode(`${target.url}/{{request}}`, { id: 'look' });
  await defineAgent(admin, 'deep', []);
  await admin.put('/v1/workflows/deep', deepAgent({}, [look], 'agent+look'));
  const call = { index: 0, id: 'c0', function: { name: 'look', arguments: JSON.stringify({ request: MARKER }) } };
  model.will(streams(delta({ tool_calls: [call] }), finish('tool_calls')), answers(MARKER, 400));
  target.will(answers(MARKER, 404));
  const trace = newTrace();
  const { error } = await start('deep', inTrace(trace));
  expect(error.message).toContain(MARKER);

  const tool = await spanAt(trace, `${STARTED} > invoke_agent deep > invoke_agent agent > execute_tool look`);
  expect(tool.attributes).toMatchObject({ 'gen_ai.tool.name': 'look', 'error.type': 'http-status' });
  expect(await spanAt(trace, 'invoke_agent deep')).toMatchObject({
    status: { code: 2 },
    attributes: { 'error.type': error.code },
  });
  await expectNoContent();
});

it('follows a write through its consumers, starts a trace when none is given, and leaves out what is not sampled', async () => {
  const [unsampled, trace] = [newTrace(), newTrace()];
  await start('parent', inTrace(unsampled, '00'));
  const run = await start('child', { traceparent: 'nonsense' });
  await lineWith({ msg: 'A run ended', run: run.id });
  await spanAt(logOf(server).find((line) => line.run === run.id).trace, `${STARTED} > invoke_agent child`);

  const agent = { title: MARKER, inputVariables: ['request'], outputVariable: 'response' };
  expect((await admin.send('PUT', '/v1/agents/new', agent, inTrace(trace))).status).toBeLessThan(300);
  await spanAt(trace, 'process agents > process workflows');
  expect(collector.spansOf(unsampled)).toEqual([]);
  await expectNoContent();
});

it("gives every reply a request id, the caller's only if it is well formed", async () => {
  const idOf = async (path: string, given: string) =>
    (await admin.send('GET', path, undefined, { 'x-request-id': given })).headers.get('x-request-id');
  for (const path of ['/v1/me', '/healthz', `/${MARKER}?q=${MARKER}`, '/v1/agents/%ff'])
    expect(await idOf(path, 'Root=1-abc.def_9')).toBe('Root=1-abc.def_9');
  for (const given of ['', 'two "words" here', 'x'.repeat(129)])
    expect(await idOf('/v1/me', given)).toMatch(/^[\da-f-]{36}$/);
  await lineWith({ operation: 'unknown', status: 404 });
  await expectNoContent();
});

it('serves metrics to the operator alone, with a label for each operation', async () => {
  expect((await new Client(server, undefined).send('GET', '/metrics')).status).toBe(401);
  expect((await admin.send('GET', '/metrics')).status).toBe(403);
  const before = await metricsOf(server);
  await start('parent', {});
  const after = await metricsOf(server);
  const grown = {
    'request_duration_seconds_count{operation="startRun",status="200"}': 1,
    'run_duration_seconds_count{status="completed"}': 2,
    'call_duration_seconds_count{kind="model",outcome="ok"}': 1,
    'call_duration_seconds_count{kind="http",outcome="ok"}': 1,
    'model_tokens_total{direction="input"}': 10,
  };
  expect(Object.fromEntries(Object.keys(grown).map((name) => [name, after[name] - before[name]]))).toEqual(grown);
  expect(after).toMatchObject({ queued_runs: 0, queue_age_seconds: 0, workers: 1, 'source_up{source="queue"}': 1 });
});

it('keeps the trace through a crash, shows what waits, and logs a 500 under its request id', async () => {
  const trace = newTrace();
  target.will(neverAnswers, answers('ok'));
  const run = await start('parent', inTrace(trace), 0);
  await eventually(() => target.requests.length === 1);
  await spanAt(trace, STARTED);
  await server.stop('SIGKILL');
  const killedAt = Date.now();

  const broken = await server.store.sql(`
    UPDATE execution.runs SET queued_at = now() - interval '1 hour', revision = 9999
    WHERE id = (SELECT id FROM execution.runs WHERE ended_at IS NOT NULL ORDER BY id LIMIT 1);
    INSERT INTO platform.parked (tenant, consumer, stream, seq, id, cause, retry_at)
    VALUES ('${admin.tenant}', 'agents.usage', 'lost', 0, gen_random_uuid(), '""', 'infinity');
    REVOKE SELECT ON execution.run_labels FROM runledger_app`);
  expect(broken).toEqual([[]]);
  await server.start({ RUNLEDGER_TRACE_CONTENT: 'true', OTEL_BSP_SCHEDULE_DELAY: '3600000' });
  expect(await endOf(admin, run)).toMatchObject({ status: 'completed' });

  const metrics = await metricsOf(server);
  expect(metrics).toMatchObject({ queued_runs: 1, 'parked_messages{consumer="agents.usage"}': 1 });
  expect(metrics.queue_age_seconds).toBeGreaterThanOrEqual(3600);
  expect(metrics[`tenant_queue_age_seconds{tenant="${admin.tenant}"}`]).toBe(metrics.queue_age_seconds);

  const rest = await admin.send('GET', `/v1/runs?label=note:${MARKER}`);
  const query = `{ runs(label: ["note:${MARKER}"]) { items { id } } }`;
  const graphql = await admin.send('POST', '/graphql', { query });
  for (const [{ headers }, detail] of [
    [rest, rest.body.detail],
    [graphql, graphql.body.errors[0].message],
  ]) {
    const request = headers.get('x-request-id');
    expect(detail).toContain(request);
    await lineWith({ level: 'error', request, tenant: admin.tenant, error: expect.stringContaining('run_labels') });
  }
  expect(await metricsOf(server)).toMatchObject({ internal_errors_total: 2 });
  await expectNoContent();

  // Nothing has been sent since the restart, so these spans come from the stop.
  const shown = newTrace();
  await start('parent', inTrace(shown));
  await server.stop();
  const [step, call] = await Promise.all(
    ['', ' > GET'].map((end) => spanAt(trace, `${STARTED} > invoke_agent parent > http-request call${end}`)),
  );
  expect(call.attributes['runledger.attempt']).toBe(2);
  expect(Number(step.startTimeUnixNano) / 1e6).toBeLessThan(killedAt);

  const { attributes } = await spanAt(shown, 'chat stand-in');
  for (const name of ['gen_ai.input.messages', 'gen_ai.output.messages'])
    expect(JSON.parse(attributes[name]).at(-1).parts[0].content).toContain(MARKER);
  expect((await spanAt(shown, 'call > GET')).attributes['url.full']).toBe(`${target.url}/${MARKER}`);
  for (const key of [MODEL_KEY, admin.key, target.requests.at(-1)!.headers.authorization!.slice(7)])
    expect(collector.text).not.toContain(key);
});

it('takes OTEL_* from .env, sends protobuf by default, and refuses a protocol that it lacks', async () => {
  const [folder, receiver] = [scratchFolder(), await StandIn.start()];
  receiver.will(answers(''));
  const lines = [`OTEL_EXPORTER_OTLP_ENDPOINT=${receiver.url}`, 'OTEL_EXPORTER_OTLP_HEADERS=x-team=ops'];
  writeFileSync(join(folder, '.env'), [...lines, 'OTEL_SERVICE_NAME=ledger-eu'].join('\r\n'));
  const env = { ...server.store.env, PORT: '0' };
  const refused = await runCommand(['serve'], { ...env, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, folder);
  expect(refused.stderr).toContain('OTEL_EXPORTER_OTLP_PROTOCOL: must be http/protobuf or http/json');

  const command = new Command(['serve', '--json'], env, folder);
  await eventually(() => command.stdout.includes('\n'));
  await new Client(JSON.parse(command.stdout), admin.key).get('/v1/me');
  await command.stop();
  expect(receiver.requests[0]).toMatchObject({
    url: '/v1/traces',
    headers: { 'content-type': 'application/x-protobuf', 'x-team': 'ops' },
    body: expect.stringContaining('ledger-eu'),
  });
});
