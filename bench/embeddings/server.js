// A real sentence model behind OpenAI's /v1/embeddings, on loopback, for the retrieval benchmark.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { pipeline } from '@huggingface/transformers';

const { values } = parseArgs({
  options: {
    model: { type: 'string', default: 'Xenova/all-MiniLM-L6-v2' },
    port: { type: 'string', default: '4180' },
    // What sentence-transformers reads of a text with this model.
    tokens: { type: 'string', default: '256' },
  },
});
const { tokenizer, model } = await pipeline('feature-extraction', values.model, { dtype: 'fp32' });

/** One text at a time: padding a batch costs more than it saves on a CPU. */
async function embed(text) {
  const { last_hidden_state: tokens } = await model(
    tokenizer(text, { truncation: true, max_length: Number(values.tokens) }),
  );
  return tokens.mean(1).normalize(2, -1).tolist()[0];
}

async function answer(request) {
  const data = [];
  for (const text of [(await json(request)).input].flat())
    data.push({ object: 'embedding', index: data.length, embedding: await embed(text) });
  return { object: 'list', model: values.model, data };
}

const server = createServer((request, response) => {
  const send = (status, body) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  answer(request).then(
    (body) => send(200, body),
    ({ message }) => send(400, { error: { message } }),
  );
});
server.listen(Number(values.port), '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/v1`));
