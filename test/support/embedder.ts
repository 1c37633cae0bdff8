import { createHash } from 'node:crypto';
import { answers, type Behaviour, type StandIn } from './stand-in.js';

const SYNONYMS = new Map([
  ['holiday', 'vacation'],
  ['wages', 'salary'],
  ['automobile', 'car'],
]);

/** A bag of words in which synonyms are one word. Each model has a space of its own. */
function vectorOf(text: string, model: string) {
  const vector = new Array(256).fill(0);
  for (const word of text.toLowerCase().match(/\p{L}{3,}/gu) ?? [])
    vector[
      createHash('md5')
        .update(model + (SYNONYMS.get(word) ?? word))
        .digest()[0]
    ]++;
  return vector;
}

/** Answers in reverse order, which only `index` puts right. */
export const embeds: Behaviour = (response, request) => {
  const { input, model } = JSON.parse(request.body);
  const data = input.map((text, index) => ({ index, embedding: vectorOf(text, model) })).reverse();
  return answers(JSON.stringify({ data }), 200, { 'content-type': 'application/json' })(response, request);
};

export const embeddedTexts = (embedder: StandIn): string[] =>
  embedder.requests.flatMap(({ body }) => JSON.parse(body).input);

export const embedderSettings = (embedder: StandIn) => ({
  OPENAI_BASE_URL: `${embedder.url}/v1`,
  OPENAI_EMBEDDING_MODEL: 'first',
});

/** Set by the global set-up, as a spec must know it before it declares its tests. */
export const hasVectors = process.env.TEST_HAS_VECTORS === 'true';
