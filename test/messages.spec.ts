import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { runCommand } from './support/command.js';
import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { defineAgent, runToEnd, templateNode } from './support/runs.js';
import { Server } from './support/server.js';

it('documents the schemas of the topics as they are', () => {
  const current = execFileSync(process.execPath, ['scripts/event-schemas.js'], { encoding: 'utf8' });
  expect(JSON.parse(readFileSync('docs/events.schema.json', 'utf8'))).toEqual(JSON.parse(current));
});

it('parks a message that cannot be applied, holds back only its stream, and applies it in order on a retry', async () => {
  const server = await Server.start();
  const admin = await server.newTenant();
  for (const code of ['stuck', 'free']) await defineAgent(admin, code, [templateNode('old')]);
  await server.sql(`ALTER TABLE execution.plans ADD CONSTRAINT broken CHECK (plan NOT LIKE '%indigestible%')`);
  const publish = async (code: string, text: string) =>
    (await admin.send('PUT', `/v1/workflows/${code}`, inARow(templateNode(text)))).status;

  expect([await publish('stuck', 'indigestible'), await publish('stuck', 'newest')]).toEqual([202, 202]);
  await publish('free', 'new');
  await eventually(async () => (await runToEnd(admin, 'free')).output === 'new');
  expect((await runToEnd(admin, 'stuck')).output).toBe('old');

  const parked = async () => (await server.operator.get('/v1/parked-messages')).items;
  const [first] = await parked();
  const place = {
    tenant: admin.tenant,
    consumer: 'execution.plans',
    stream: 'workflow/stuck',
    type: 'WorkflowPublished',
  };
  expect(await parked()).toMatchObject([
    { ...place, cause: expect.stringContaining('"broken"') },
    { ...place, cause: expect.stringContaining('waits behind') },
  ]);
  expect(JSON.stringify(await parked())).not.toContain('indigestible');
  expect((await admin.send('GET', '/v1/parked-messages')).status).toBe(403);
  expect(await server.operator.post(`/v1/parked-messages/${first.id}/retry`)).toEqual({
    applied: 0,
    cause: first.cause,
  });

  await server.sql(
    'ALTER TABLE execution.plans DROP CONSTRAINT broken',
    `UPDATE platform.parked SET retry_at = 'infinity'`,
  );
  expect(await server.operator.post(`/v1/parked-messages/${first.id}/retry`)).toEqual({ applied: 2, cause: null });
  expect(await parked()).toEqual([]);
  expect((await runToEnd(admin, 'stuck')).output).toBe('newest');
});

it('applies a message that comes twice once, and retries a parked one by itself, also after a rebuild', async () => {
  const server = await Server.start();
  const admin = await server.newTenant();
  await defineAgent(admin, 'counted', []);
  await server.sql(`
    CREATE TABLE public.sent (lines text);
    CREATE FUNCTION public.keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.sent VALUES (NEW.lines); RETURN NEW; END';
    CREATE TRIGGER keep AFTER INSERT ON platform.outbox FOR EACH ROW EXECUTE FUNCTION public.keep();
    ALTER TABLE agents.usage ADD CONSTRAINT broken CHECK (completed < 2)`);
  const completed = async () => (await admin.get('/v1/agents/counted/usage')).runs.completed;
  for (let n = 0; n < 2; n++) await runToEnd(admin, 'counted');
  await eventually(async () => (await server.operator.get('/v1/parked-messages')).items.length === 1);
  expect(await completed()).toBe(1);

  // A rebuild must not count the parked run, which the retry will.
  await server.stop();
  expect((await runCommand(['rebuild'], server.store.env)).code).toBe(0);
  await server.sql(`
    DROP TRIGGER keep ON platform.outbox;
    ALTER TABLE agents.usage DROP CONSTRAINT broken;
    INSERT INTO platform.outbox (lines) SELECT lines FROM public.sent;
    UPDATE platform.parked SET retry_at = now()`);
  await eventually(async () => (await server.operator.get('/v1/parked-messages')).items.length === 0);
  // The outbox goes in order, so once this write is in force the repeats have been delivered.
  await defineAgent(admin, 'marker', []);
  expect(await completed()).toBe(2);
});
