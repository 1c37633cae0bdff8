// What a deep agent's long loop stores. docs/performance.md has the method.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { withInstallation } from './installation.js';

const TURN_BYTES = 512;
const digestOf = (messages) =>
  createHash('sha256')
    .update(JSON.stringify(messages.map(({ role, content }) => [role, content ?? ''])))
    .digest('hex');

/** Of each request that the model got. */
let sent = [];

const standIn = createServer(async (request, response) => {
  // Random, so that the database cannot compress it.
  if (request.method === 'GET')
    return void response.end(randomBytes(TURN_BYTES).toString('base64').slice(0, TURN_BYTES));
  const { messages } = await json(request);
  const turn = sent.push(digestOf(messages));
  const call = { id: `call_${turn}`, function: { name: 'look', arguments: `{"page": "${turn}"}` } };
  const message = turn <= Number(messages[0].content) ? { tool_calls: [call] } : { content: 'Done' };
  response
    .writeHead(200, { 'content-type': 'application/json' })
    .end(JSON.stringify({ choices: [{ message, finish_reason: 'stop' }] }));
});
await once(standIn.listen(0, '127.0.0.1'), 'listening');
const host = `127.0.0.1:${standIn.address().port}`;

const workflow = {
  nodes: [
    { id: 'in', type: 'trigger' },
    { id: 'agent', type: 'deep-agent', params: { user_prompt: '@in.turns', max_turns: 2000 } },
    {
      id: 'look',
      type: 'http-request',
      method: 'GET',
      url: `http://${host}/{{page}}`,
      inputVariables: [{ name: 'page' }],
    },
    { id: 'out', type: 'response' },
  ],
  transitions: [
    { from: 'in', to: 'agent' },
    { from: 'agent', to: 'out' },
    { from: 'agent', to: 'look', kind: 'tool' },
  ],
};

const env = { OPENAI_BASE_URL: `http://${host}/v1`, OPENAI_MODEL: 'stand-in', RUNLEDGER_ALLOWED_HOSTS: host };
await withInstallation({ env }, async ({ call, sql }) => {
  const size = async () =>
    Number((await sql.query(`SELECT pg_total_relation_size('execution.events') AS bytes`)).rows[0].bytes);
  await call('PUT', '/v1/workflows/loop', workflow);
  for (const turns of [500, 1000]) {
    sent = [];
    const [before, began] = [await size(), performance.now()];
    const { id, status, seq } = await call('POST', '/v1/runs', {
      workflow: 'loop',
      input: { turns: String(turns) },
      wait: 300,
    });
    const seconds = (performance.now() - began) / 1000;
    const megabytes = ((await size()) - before) / 1e6;

    const { rows } = await sql.query(
      `SELECT seq FROM execution.events WHERE run = $1 AND type = 'ModelRequested' ORDER BY seq`,
      [id],
    );
    const checked = rows.map((row, turn) => [row.seq, turn]).filter(([, turn]) => turn % 25 === 0);
    for (const [at, turn] of checked) {
      const { messages } = await call('GET', `/v1/runs/${id}/requests/${at}`);
      if (digestOf(messages) !== sent[turn]) throw new Error(`The request of turn ${turn} is not restored`);
    }
    const { outcome } = await call('POST', `/v1/runs/${id}/replay`, {});
    console.log(
      `${turns} turns: ${status} in ${seconds.toFixed(1)} s, ${seq} events, ${megabytes.toFixed(2)} MB; ${checked.length} requests restored; replay ${outcome}`,
    );
  }
}).finally(() => standIn.close());
