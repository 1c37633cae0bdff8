// Each check gives the violations that it found, and counts that show what it had to look at.
import { Kafka, logLevel } from 'kafkajs';
import { rightOutput, withoutCallNumbers } from './world.js';

export async function checkRuns(call, acknowledged, sql) {
  const violations = [];
  for (const [n, id] of acknowledged) {
    const { status, body } = await call('GET', `/v1/runs/${id}`);
    if (status !== 200 || withoutCallNumbers(body.output) !== rightOutput(n))
      violations.push(`run ${n}: ${JSON.stringify(body).slice(0, 300)}`);
  }
  const stored = await sql('SELECT id, parent FROM execution.runs');
  for (const { id } of stored) {
    const { body } = await call('POST', `/v1/runs/${id}/replay`);
    if (!body.verified) violations.push(`replay of ${id}: ${JSON.stringify(body)}`);
  }
  const children = stored.filter(({ parent }) => parent).length;
  if (children !== acknowledged.size || stored.length !== 2 * children)
    violations.push(`${stored.length} runs are stored, ${children} of them children`);
  const { body: usage } = await call('GET', '/v1/agents/main/usage');
  if (usage.runs.completed !== acknowledged.size) violations.push(`usage counts ${usage.runs.completed} runs`);
  return {
    violations,
    counts: { 'runs acknowledged': acknowledged.size, 'runs replayed, with children': stored.length },
  };
}

export async function checkEffects(calls, sql) {
  const answers = await sql(`
    SELECT coalesce(payload::json ->> 'body', payload::json ->> 'text') AS answer, (facts::json ->> 'attempt')::int AS attempt
    FROM execution.events WHERE type IN ('HttpResponded', 'ModelReplied')`);
  const violations =
    answers.length === calls.size ? [] : [`${calls.size} effects were called, and ${answers.length} answers recorded`];
  for (const { answer, attempt } of answers) {
    const [path, number] = answer.split('#');
    const made = calls.get(path);
    if (made.length > Number(number))
      violations.push(`${path} was called again after call ${number}, which finished it`);
    if (made.length > attempt)
      violations.push(`${path} was called ${made.length} times in ${attempt} recorded attempts`);
    if (made.some(({ key }) => !key || key !== made[0].key)) violations.push(`${path} changed its Idempotency-Key`);
  }
  const made = [...calls.values()];
  if (new Set(made.map(([{ key }]) => key)).size !== made.length)
    violations.push('two effects share an Idempotency-Key');
  const [{ interrupted }] = await sql(
    `SELECT count(*)::int AS interrupted FROM execution.events WHERE type = 'AttemptFailed' AND payload LIKE '%"interrupted"%'`,
  );
  const repeated = made.filter(({ length }) => length > 1).length;
  return {
    violations,
    counts: {
      effects: made.length,
      'effects repeated with their key': repeated,
      'attempts cut off by a fault': interrupted,
    },
  };
}

/** Every append must come from the process that claimed the run last, and that has not lost it since. */
export async function checkWriters(sql) {
  const holders = new Map();
  const violations = [];
  const acts = await sql('SELECT run, act, process FROM public.witness ORDER BY n');
  for (const { run, act, process } of acts) {
    if (act === 'append' && holders.get(run) !== process)
      violations.push(`${process} wrote to ${run}, which ${holders.get(run) ?? 'nobody'} owned`);
    if (act !== 'append') holders.set(run, act === 'claim' ? process : undefined);
  }
  const count = (wanted) => acts.filter(({ act }) => act === wanted).length;
  return { violations, counts: { appends: count('append'), 'runs taken from a dead or frozen worker': count('reap') } };
}

async function readTopic(brokers, topic, onEvent) {
  const kafka = new Kafka({ brokers: [brokers], logLevel: logLevel.NOTHING });
  const [admin, consumer] = [kafka.admin(), kafka.consumer({ groupId: 'chaos-checker' })];
  await Promise.all([admin.connect(), consumer.connect()]);
  let left = (await admin.fetchTopicOffsets(topic)).reduce((sum, { high, low }) => sum + (high - low), 0);
  await consumer.subscribe({ topic, fromBeginning: true });
  await new Promise((resolve, reject) => {
    const eachMessage = async ({ message }) => {
      onEvent(JSON.parse(message.value));
      if (--left === 0) resolve();
    };
    consumer.run({ eachMessage }).catch(reject);
  });
  await Promise.all([admin.disconnect(), consumer.disconnect()]);
}

export async function checkTopic(brokers, sql) {
  const seen = new Map();
  const violations = [];
  let repeats = 0;
  await readTopic(brokers, 'runledger.runs', ({ subject, data: { header, hash } }) => {
    if (!seen.has(subject)) seen.set(subject, []);
    const hashes = seen.get(subject);
    if (hashes[header.seq - 1] === hash) repeats++;
    else if (header.seq === hashes.length + 1) hashes.push(hash);
    else violations.push(`${subject} had event ${header.seq} after ${hashes.length} in the topic`);
  });
  const streams = await sql(
    `SELECT 'run/' || run AS subject, array_agg(encode(hash, 'hex') ORDER BY seq) AS hashes FROM execution.events GROUP BY run`,
  );
  for (const { subject, hashes } of streams) {
    if (String(seen.get(subject)) !== String(hashes)) violations.push(`the topic and the ledger differ on ${subject}`);
  }
  if (seen.size !== streams.length) violations.push('the topic has a run that the ledger has not');
  const events = streams.reduce((sum, { hashes }) => sum + hashes.length, 0);
  return { violations, counts: { 'events read from Kafka': events, 'repeats dropped': repeats } };
}

/** For each fault, how long it took until every run that the struck process held had moved. With none, until any run had. */
export async function checkProgress(faults, sql) {
  const acts = await sql(
    'SELECT run, act, process, extract(epoch FROM at)::float8 * 1000 AS at FROM public.witness ORDER BY n',
  );
  const waits = faults.map((fault) => {
    const held = new Set();
    // What was on its way when the fault struck is no progress after it.
    const struckAt = fault.at + 200;
    for (const { run, act, process, at } of acts) {
      if (at <= struckAt) {
        if (act === 'claim' && process === fault.process) held.add(run);
        else if (act !== 'append') held.delete(run);
      } else if (act === 'append') {
        held.delete(run);
        if (held.size === 0) return { ...fault, seconds: (at - fault.at) / 1000 };
      }
    }
    return { ...fault, seconds: Infinity };
  });
  const [worst] = waits.toSorted((a, b) => b.seconds - a.seconds);
  return {
    violations: waits.filter(({ seconds }) => seconds === Infinity).map(({ name }) => `no progress after ${name}`),
    counts: { 'longest from a fault to progress': `${worst.seconds.toFixed(1)} s (${worst.name})` },
  };
}
