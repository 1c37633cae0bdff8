// The far side of the recorded runs: a model, and the proxy behind which the shop stands.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** A name behind a proxy, so that no workflow holds a port that is someone else's later. */
export const SHOP = 'http://shop.example.test';

function replyTo({ messages, tools = [] }) {
  const offered = tools.map((tool) => tool.function.name);
  const calls = (name, given) => ({
    tool_calls: [{ index: 0, id: 'call-1', function: { name, arguments: JSON.stringify(given) } }],
  });
  const last = messages.at(-1);
  if (offered.includes('completeWorkflowNode'))
    return calls('completeWorkflowNode', { transitionName: 'answer', reason: 'The handbook covers it' });
  if (last.role !== 'tool' && offered.includes('task'))
    return calls('task', { subagent_type: 'buyer', description: 'Find the price of tea' });
  if (last.role !== 'tool' && offered.includes('price')) return calls('price', { item: 'tea' });
  return { content: `Of ${messages.length} messages, the last ends in: ${[...last.content].slice(-60).join('')}` };
}

function answer(url, body, response) {
  if (url.startsWith(SHOP)) return response.writeHead(url.endsWith('/closed') ? 503 : 200).end('{"price": 4.5}');
  const delta = replyTo(JSON.parse(body));
  const chunks = [
    { choices: [{ index: 0, delta }] },
    { choices: [{ index: 0, delta: {}, finish_reason: delta.tool_calls ? 'tool_calls' : 'stop' }] },
    { choices: [], usage: { prompt_tokens: 40, completion_tokens: 9 } },
  ];
  const events = [...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`);
  return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
}

/** Gives the settings that lead a server here, and what reaches the shop. */
export async function startOutside() {
  const ordered = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    if (url.startsWith(SHOP)) ordered.push({ url, headers });
    answer(url, await text(request), response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const settings = {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_MODEL: 'stand-in',
    HTTP_PROXY: url,
    NO_PROXY: '127.0.0.1',
    RUNLEDGER_PROXY_RESOLVES: 'true',
    RUNLEDGER_ALLOWED_HOSTS: new URL(SHOP).host,
    RUNLEDGER_PUBLIC_URL: 'https://runledger.example.test',
  };
  return { settings, ordered, close: () => server.close().closeAllConnections() };
}
