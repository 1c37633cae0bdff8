// An HTTP target and a model that answer at once. They run in a process of their own.
import { createServer } from 'node:http';
import { MODEL_REPLY } from './workloads.js';

const chunk = (fields) =>
  `data: ${JSON.stringify({ object: 'chat.completion.chunk', model: 'stand-in', ...fields })}\n\n`;
const STREAM =
  chunk({ choices: [{ index: 0, delta: { role: 'assistant', content: MODEL_REPLY } }] }) +
  chunk({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] }) +
  chunk({ choices: [], usage: { prompt_tokens: 128, completion_tokens: 128 } }) +
  'data: [DONE]\n\n';

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const isModel = request.url.endsWith('/chat/completions');
  request.resume().on('end', () => {
    response.setHeader('content-type', isModel ? 'text/event-stream' : 'application/json');
    response.end(isModel ? STREAM : '{"ok":true}');
  });
});
server.listen(0, '127.0.0.1', () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));
