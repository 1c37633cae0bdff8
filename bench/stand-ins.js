// An HTTP target that answers at once, and a model that takes the milliseconds in the argument. They have a process of their own.
import { createServer } from 'node:http';
import { MODEL_REPLY } from './workloads.js';

const chunk = (fields) =>
  `data: ${JSON.stringify({ object: 'chat.completion.chunk', model: 'stand-in', ...fields })}\n\n`;
const STREAM =
  chunk({ choices: [{ index: 0, delta: { role: 'assistant', content: MODEL_REPLY } }] }) +
  chunk({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] }) +
  chunk({ choices: [], usage: { prompt_tokens: 128, completion_tokens: 128 } }) +
  'data: [DONE]\n\n';

const MODEL_MS = Number(process.argv[2] ?? 0);

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const answer = (type, body) => response.setHeader('content-type', type).end(body);
  if (request.method === 'GET') answer('application/json', '{"ok":true}');
  else if (MODEL_MS > 0) request.resume().on('end', () => setTimeout(answer, MODEL_MS, 'text/event-stream', STREAM));
  else request.resume().on('end', () => answer('text/event-stream', STREAM));
});
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () =>
  console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })),
);
