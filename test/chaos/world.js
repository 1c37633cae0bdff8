// The outside world of the chaos test: an HTTP target and a model that note every call, and the agents that call them.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

const variables = (...names) => names.map((name) => ({ name }));
const row = (...between) => {
  const nodes = [{ id: 'start', type: 'start' }, ...between, { id: 'end', type: 'end' }];
  return { nodes, transitions: nodes.slice(1).map((to, index) => ({ from: nodes[index].id, to: to.id })) };
};

export function agents(url) {
  const wired = (id) => ({ id, inputVariables: variables('n'), outputVariables: variables(id) });
  const call = (id) => ({
    ...wired(id),
    type: 'http-request',
    method: 'POST',
    url: `${url}/${id}/{{n}}`,
    timeout: 60_000,
    retry: { attempts: 10, delay: 200 },
  });
  const sum = {
    id: 'sum',
    type: 'service',
    delegate: 'javaDelegate#fillTemplate',
    params: { template: '{{a}} {{m}} {{c}} {{b}}' },
  };
  return [
    { code: 'child', outputVariable: 'c', definition: row(call('c')) },
    {
      code: 'main',
      outputVariable: 'all',
      definition: row(
        call('a'),
        { ...wired('m'), type: 'llm', userMessage: '/m/{{n}}' },
        { id: 'sub', type: 'agent', agent: 'child', timeout: 3_600_000 },
        call('b'),
        { ...sum, inputVariables: variables('a', 'm', 'c', 'b'), outputVariables: variables('all') },
      ),
    },
  ];
}

/** Each answer ends in the number of its call, so the ledger shows which call it recorded. */
export const withoutCallNumbers = (output) => String(output).replace(/#\d+/g, '');
export const rightOutput = (n) => `/a/${n} /m/${n} /c/${n} /b/${n}`;

export async function startWorld(random) {
  /** The calls for each path, in the order in which they came. */
  const calls = new Map();
  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const isModel = request.url.endsWith('/chat/completions');
    const path = isModel ? JSON.parse(body).messages[0].content : request.url;
    if (!calls.has(path)) calls.set(path, []);
    const number = calls.get(path).push({ key: request.headers['idempotency-key'] });
    await delay(random() * 500);
    // Some first calls are refused, so that runs also rest on timers.
    if (number === 1 && random() < 0.05) return response.writeHead(503).end();
    const answer = `${path}#${number}`;
    if (!isModel) return response.end(answer);
    const chunk = { choices: [{ delta: { content: answer }, finish_reason: 'stop' }] };
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, calls };
}
